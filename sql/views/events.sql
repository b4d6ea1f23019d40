-- One row per event: objects linked through time inside one series.
CREATE VIEW events AS
SELECT * EXCLUDE (bbox, object_ids, too_short, series, start_tick, end_tick, revision)
FROM _events
WHERE NOT too_short;
