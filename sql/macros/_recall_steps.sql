-- How many of the 101 recalls 0, 0.01, ... 1 are reached with some of a total found; none with 0.
-- The steps are multiples of the double 0.01, as COCO's are: 35 of 100 falls short of step 35.
CREATE MACRO _recall_steps(found, total) AS
    CASE
        WHEN found = 0 THEN 0
        ELSE round(100 * found / total)
            + (round(100 * found / total) * 0.01::DOUBLE <= found / total)::INTEGER
    END;
