-- One row per frame seen. Ticks are microseconds since 1970 in the collection's own calendar.
CREATE TABLE _frames (
    collection VARCHAR,
    time TIMESTAMP,
    init_time TIMESTAMP,
    lead_hours DOUBLE,
    lead DOUBLE,
    member VARCHAR,
    n_valid_cells BIGINT,
    source_uri VARCHAR,
    digest VARCHAR, -- xxh3-128 of the values, in the grid's order
    frame_id BIGINT,
    n_objects BIGINT,
    series BIGINT,
    tick BIGINT,
    init_tick BIGINT,
    revision BIGINT -- of the collection, when the frame was added
);
