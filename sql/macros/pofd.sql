-- Probability of false detection (false alarm rate): the share of quiet cases forecast as events.
-- 0 is perfect. The false alarm ratio is far. Takes summed counts. NULL with no quiet case.
CREATE MACRO pofd(false_alarms, correct_negatives) AS
    false_alarms / nullif(false_alarms + correct_negatives, 0);
