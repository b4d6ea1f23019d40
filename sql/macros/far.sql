-- False alarm ratio: of the events forecast, the share that did not happen. 0 is perfect.
-- The false alarm rate is pofd. Takes summed counts. NULL when nothing was forecast.
CREATE MACRO far(hits, false_alarms) AS false_alarms / nullif(hits + false_alarms, 0);
