-- One row per frame seen, with or without objects.
CREATE VIEW frames AS
SELECT * EXCLUDE (frame_id, n_objects, series, tick, init_tick, revision) FROM _frames;
