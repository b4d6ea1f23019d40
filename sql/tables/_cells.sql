-- One row per frame: all that linking and matching need of it. Blobs are little-endian.
CREATE TABLE _cells (
    frame_id BIGINT,
    first_object_id BIGINT, -- the frame's objects have consecutive ids
    runs BLOB, -- int32 (first cell, length, object within the frame), by first cell
    valid BLOB, -- the cells with data, in the same form
    measures BLOB, -- float64, one row per object: see evcat/regions/measure.py
    value_size INTEGER, -- 4 or 8
    intensity BLOB -- one float per cell of the runs, to measure the pieces that a mask leaves
);
