-- ad - bc of a contingency table, in doubles: products of cell counts overflow a BIGINT.
CREATE MACRO _determinant(hits, misses, false_alarms, correct_negatives) AS
    hits::DOUBLE * correct_negatives - misses::DOUBLE * false_alarms;
