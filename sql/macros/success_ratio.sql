-- Success ratio (precision): of the events forecast, the share that happened. It is 1 - FAR.
-- 1 is perfect. Takes summed counts. NULL when nothing was forecast.
CREATE MACRO success_ratio(hits, false_alarms) AS hits / nullif(hits + false_alarms, 0);
