-- One row per object that an outcome may point to, by its key.
CREATE VIEW _object_sides AS
SELECT object_id AS key, * EXCLUDE (collection, object_id, bbox, frame_id, series, tick)
FROM (FROM _objects UNION ALL BY NAME FROM _compared_objects);
