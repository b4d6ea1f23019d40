-- Equitable threat score (Gilbert): CSI less the hits expected by chance.
-- 1 is perfect and 0 is chance. Takes summed counts. NULL when all cases are hits, or all quiet.
CREATE MACRO ets(hits, misses, false_alarms, correct_negatives) AS
    _determinant(hits, misses, false_alarms, correct_negatives) / nullif(
        _determinant(hits, misses, false_alarms, correct_negatives)
        + (misses::DOUBLE + false_alarms) * (hits + misses + false_alarms + correct_negatives),
        0
    );
