-- Symmetric extremal dependence index, which does not fade for rare events.
-- 1 is perfect and 0 is chance. Takes summed counts. NULL when any count is 0.
CREATE MACRO sedi(hits, misses, false_alarms, correct_negatives) AS
    CASE WHEN hits > 0 AND misses > 0 AND false_alarms > 0 AND correct_negatives > 0 THEN
        ln(false_alarms::DOUBLE * misses / hits / correct_negatives) / ln(
            pod(hits, misses) * pod(misses, hits)
            * pofd(false_alarms, correct_negatives) * pofd(correct_negatives, false_alarms)
        )
    END;
