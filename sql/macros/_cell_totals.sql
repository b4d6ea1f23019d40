-- Counts of cells per comparison and keys.
CREATE MACRO _cell_totals(keys) AS TABLE
SELECT
    COLUMNS(['comparison'] || keys),
    sum(COLUMNS(['hits', 'misses', 'false_alarms', 'correct_negatives', 'unverifiable']))::BIGINT,
    count(*) FILTER (hits + misses + false_alarms + correct_negatives > 0) AS n_frames,
    NULL::BIGINT AS n_observed
FROM _with_calendar_keys('_cell_counts')
GROUP BY ALL;
