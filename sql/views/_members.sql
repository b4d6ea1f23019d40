-- One row per stored object, with the event that holds it.
CREATE VIEW _members AS SELECT unnest(object_ids) AS object_id, event_id, too_short FROM _events;
