-- Counts per comparison and keys, from a table of outcomes (outcome, observed_id) joined by
-- UNION to compared frames (n_frames).
CREATE MACRO _count_outcomes(source, keys) AS TABLE
SELECT
    COLUMNS(['comparison'] || keys),
    count(*) FILTER (outcome = 'hit') AS hits,
    count(*) FILTER (outcome = 'miss') AS misses,
    count(*) FILTER (outcome = 'false_alarm') AS false_alarms,
    NULL::BIGINT AS correct_negatives,
    count(*) FILTER (outcome = 'unverifiable') AS unverifiable,
    count(n_frames) AS n_frames,
    count(DISTINCT observed_id) FILTER (outcome <> 'unverifiable') AS n_observed
FROM query_table(source)
GROUP BY ALL;
