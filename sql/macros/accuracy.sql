-- The share of all cases that were right. For a rare event, never forecasting it scores near 1.
-- 1 is perfect. Takes summed counts. NULL with no case.
CREATE MACRO accuracy(hits, misses, false_alarms, correct_negatives) AS
    (hits + correct_negatives) / nullif(hits + misses + false_alarms + correct_negatives, 0);
