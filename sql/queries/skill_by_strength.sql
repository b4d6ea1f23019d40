-- The share of observed events that were hit, from the weakest quarter to the strongest.
-- Events of equal peak stay in one quarter.
WITH observed_events AS (
    SELECT
        comparison, outcome, obs_peak,
        ceil(4 * cume_dist() OVER (PARTITION BY comparison ORDER BY sign * obs_peak))::INTEGER
            AS quarter
    FROM matched_events
    JOIN comparisons USING (comparison)
    JOIN _peak_signs ON collection = observed
    WHERE outcome IN ('hit', 'miss')
)
SELECT
    comparison, quarter,
    min(obs_peak) AS peak_from,
    max(obs_peak) AS peak_to,
    count(*) FILTER (outcome = 'hit') AS hits,
    count(*) FILTER (outcome = 'miss') AS misses,
    pod(hits, misses) AS pod
FROM observed_events
GROUP BY comparison, quarter
ORDER BY comparison, quarter;
