-- Probability of detection (recall, hit rate): the share of observed events that were forecast.
-- 1 is perfect. Takes summed counts. NULL when nothing was observed: DuckDB's 0 / 0 is NaN.
CREATE MACRO pod(hits, misses) AS hits / nullif(hits + misses, 0);
