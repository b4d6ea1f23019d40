-- Peirce skill score (Hanssen-Kuipers): POD - POFD. 1 is perfect and 0 is chance.
-- Takes summed counts. NULL when either rate is.
CREATE MACRO pss(hits, misses, false_alarms, correct_negatives) AS
    pod(hits, misses) - pofd(false_alarms, correct_negatives);
