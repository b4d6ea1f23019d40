-- Critical success index (threat score): hits over all that was forecast or observed.
-- 1 is perfect. Takes summed counts. NULL when there was neither.
CREATE MACRO csi(hits, misses, false_alarms) AS hits / nullif(hits + misses + false_alarms, 0);
