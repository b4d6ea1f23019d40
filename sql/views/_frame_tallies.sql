-- One row per compared pair of frames. Joined to outcomes, it gives empty slices their zeros.
CREATE VIEW _frame_tallies AS
SELECT
    comparison, time, season, init_time, lead_hours, lead, member,
    CASE WHEN lead_hours > 0 THEN lead_hours END AS onset_lead_hours,
    1 AS n_frames
FROM _cell_counts
WHERE hits + misses + false_alarms + correct_negatives > 0;
