-- Tells a frame's segments apart: an object's key, or below 0 for a class that has no instances.
CREATE MACRO _segment_id(key, class, stuff) AS
    coalesce(-list_position(stuff::VARCHAR[], class), key);
