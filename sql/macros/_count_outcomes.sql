-- Counts per comparison and keys, from a table of outcomes (outcome, observed_id) joined by
-- UNION to compared frames (n_frames).
-- Ids are close together, so the distinct ones are counted as the bits of 64-bit words. That takes
-- half the time of count(DISTINCT).
CREATE MACRO _count_outcomes(source, keys) AS TABLE
WITH by_outcome AS (
    SELECT
        COLUMNS(['comparison'] || keys),
        outcome AS _outcome,
        observed_id >> 6 AS _word,
        count(*) AS _n,
        bit_or(1::UBIGINT << (observed_id & 63)::UBIGINT) AS _bits
    FROM query_table(source)
    GROUP BY ALL
),
by_word AS (
    SELECT
        COLUMNS(['comparison'] || keys),
        _word,
        sum(_n) FILTER (_outcome = 'hit') AS hits,
        sum(_n) FILTER (_outcome = 'miss') AS misses,
        sum(_n) FILTER (_outcome = 'false_alarm') AS false_alarms,
        sum(_n) FILTER (_outcome = 'unverifiable') AS unverifiable,
        sum(_n) FILTER (_outcome IS NULL) AS n_frames,
        bit_count(bit_or(_bits) FILTER (_outcome <> 'unverifiable')) AS n_observed
    FROM by_outcome
    GROUP BY ALL
)
SELECT
    COLUMNS(['comparison'] || keys),
    coalesce(sum(COLUMNS(['hits', 'misses', 'false_alarms'])), 0)::BIGINT,
    NULL::BIGINT AS correct_negatives,
    coalesce(sum(COLUMNS(['unverifiable', 'n_frames', 'n_observed'])), 0)::BIGINT
FROM by_word
GROUP BY ALL;
