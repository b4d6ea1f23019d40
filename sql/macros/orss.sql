-- Odds ratio skill score (Yule's Q). 1 is perfect and 0 is chance.
-- Takes summed counts. NULL when a whole row or column of the table is 0.
CREATE MACRO orss(hits, misses, false_alarms, correct_negatives) AS
    _determinant(hits, misses, false_alarms, correct_negatives)
    / nullif(hits::DOUBLE * correct_negatives + misses::DOUBLE * false_alarms, 0);
