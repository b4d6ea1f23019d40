-- As _cell_totals, with each cell weighted by its area.
CREATE MACRO _area_totals(source, keys) AS TABLE
SELECT
    COLUMNS(['comparison'] || keys),
    sum(COLUMNS('^(hits|misses|false_alarms|correct_negatives|unverifiable)_area$')) AS "\1",
    count(*) FILTER (hits_area + misses_area + false_alarms_area + correct_negatives_area > 0)
        AS n_frames,
    NULL::BIGINT AS n_observed
FROM query_table(source)
GROUP BY ALL;
