-- One row per event that an outcome may point to, by its key.
CREATE VIEW _event_sides AS
SELECT
    event_id AS key,
    * EXCLUDE (
        collection, event_id, bbox, object_ids, too_short, series, start_tick, end_tick, revision
    )
FROM (FROM _events UNION ALL BY NAME FROM _compared_events);
