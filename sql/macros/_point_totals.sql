-- Counts of the rows of _point_outcomes, per comparison and keys. hits and misses count reports;
-- objects_hit and false_alarms count objects; unverifiable counts both.
CREATE MACRO _point_totals(source, keys) AS TABLE
SELECT
    COLUMNS(['comparison'] || keys),
    count(*) FILTER (side = 'report' AND outcome = 'hit') AS hits,
    count(*) FILTER (outcome = 'miss') AS misses,
    count(*) FILTER (side = 'object' AND outcome = 'hit') AS objects_hit,
    count(*) FILTER (outcome = 'false_alarm') AS false_alarms,
    count(*) FILTER (outcome = 'unverifiable') AS unverifiable,
    count(*) FILTER (side = 'frame') AS n_frames,
    count(DISTINCT row(obs_id, time)) FILTER (side = 'report' AND outcome <> 'unverifiable')
        AS n_observed
FROM query_table(source)
GROUP BY ALL;
