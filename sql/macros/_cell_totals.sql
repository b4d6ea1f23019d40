-- Counts of cells per comparison and keys, from a table with a row per pair of frames.
CREATE MACRO _cell_totals(source, keys) AS TABLE
SELECT
    COLUMNS(['comparison'] || keys),
    sum(COLUMNS(['hits', 'misses', 'false_alarms', 'correct_negatives', 'unverifiable']))::BIGINT,
    count(*) FILTER (hits + misses + false_alarms + correct_negatives > 0) AS n_frames,
    NULL::BIGINT AS n_observed
FROM query_table(source)
GROUP BY ALL;
