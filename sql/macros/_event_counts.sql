-- Counts of event outcomes per comparison and keys.
CREATE MACRO _event_counts(keys) AS TABLE
WITH tallies AS (
    SELECT *, obs_event_id AS observed_id FROM _event_outcomes
    UNION ALL BY NAME
    SELECT * EXCLUDE (lead_hours, lead), CASE WHEN lead_hours > 0 THEN lead_hours END AS onset_lead_hours
    FROM _frame_tallies
)
FROM _count_outcomes('tallies', keys);
