-- One row per compared object that differs from a stored one. Its object_id is its own key.
CREATE TABLE _compared_objects (
    LIKE _objects,
    series BIGINT,
    tick BIGINT
);
