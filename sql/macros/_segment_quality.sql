-- The mean IoU of one class's pairs. As panoptic quality defines it, it is 0 when the class has
-- segments but no pair, and NULL when it has none.
CREATE MACRO _segment_quality(sum_iou, paired, missed, spurious) AS
    CASE WHEN paired > 0 THEN sum_iou / paired WHEN missed + spurious > 0 THEN 0 END;
