-- The share of all cases in which the event was observed. It describes the sample, not the forecast.
-- Takes summed counts. NULL with no case.
CREATE MACRO base_rate(hits, misses, false_alarms, correct_negatives) AS
    (hits + misses) / nullif(hits + misses + false_alarms + correct_negatives, 0);
