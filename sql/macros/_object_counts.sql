-- Counts of object outcomes per comparison and keys.
CREATE MACRO _object_counts(keys) AS TABLE
WITH tallies AS (
    SELECT *, obs_object_id AS observed_id FROM _object_outcomes
    UNION ALL BY NAME
    FROM _frame_tallies
)
FROM _count_outcomes('tallies', keys);
