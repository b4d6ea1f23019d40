-- Heidke skill score: the share of cases right, beyond chance.
-- 1 is perfect and 0 is chance. Takes summed counts. NULL when all cases are hits, or all quiet.
CREATE MACRO hss(hits, misses, false_alarms, correct_negatives) AS
    2 * _determinant(hits, misses, false_alarms, correct_negatives) / nullif(
        (hits::DOUBLE + misses) * (misses + correct_negatives)
        + (hits::DOUBLE + false_alarms) * (false_alarms + correct_negatives),
        0
    );
