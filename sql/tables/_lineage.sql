-- One row per pair of objects that share cells in consecutive frames, but continue no event.
CREATE TABLE _lineage (
    collection VARCHAR,
    parent_object_id BIGINT,
    child_object_id BIGINT,
    kind VARCHAR,
    time TIMESTAMP,
    series BIGINT,
    tick BIGINT
);
