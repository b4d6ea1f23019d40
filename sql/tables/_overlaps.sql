-- One row per pair of compared objects that share cells. Keys are as in _object_outcomes.
CREATE TABLE _overlaps (
    comparison VARCHAR,
    fc_object_id BIGINT,
    obs_object_id BIGINT,
    shared_area DOUBLE,
    iou DOUBLE,
    fc_key BIGINT,
    obs_key BIGINT,
    series BIGINT,
    tick BIGINT
);
