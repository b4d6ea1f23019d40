-- Events forecast over events observed. 1 is unbiased, which says nothing of placement.
-- Takes summed counts. NULL when nothing was observed.
CREATE MACRO frequency_bias(hits, misses, false_alarms) AS
    (hits + false_alarms) / nullif(hits + misses, 0);
