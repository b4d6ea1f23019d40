-- The harmonic mean of POD and 1 - FAR. 1 is perfect.
-- Takes summed counts. NULL when nothing was forecast or observed.
CREATE MACRO f1(hits, misses, false_alarms) AS
    2 * hits / nullif(2 * hits + misses + false_alarms, 0);
