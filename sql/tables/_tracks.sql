-- One row per track. Ticks are microseconds since 1970 in the collection's own calendar.
CREATE TABLE _tracks (
    collection VARCHAR,
    track_id BIGINT,
    name VARCHAR,
    init_time TIMESTAMP,
    member VARCHAR,
    start_time TIMESTAMP,
    end_time TIMESTAMP, -- before start_time on a backward track
    duration_hours DOUBLE,
    season VARCHAR,
    status VARCHAR,
    n_positions BIGINT,
    length DOUBLE,
    start_x DOUBLE,
    start_y DOUBLE,
    start_lon DOUBLE,
    start_lat DOUBLE,
    end_x DOUBLE,
    end_y DOUBLE,
    end_lon DOUBLE,
    end_lat DOUBLE,
    source_uri VARCHAR,
    geometry GEOMETRY,
    bbox STRUCT(xmin DOUBLE, ymin DOUBLE, xmax DOUBLE, ymax DOUBLE),
    track_key BIGINT, -- what identifies the track in any collection: see evcat/tracks/keys.py
    drifter_key BIGINT, -- the track_key of the drifter that it was released from
    digest BIGINT, -- of its times, positions and values
    init_tick BIGINT,
    start_tick BIGINT,
    end_tick BIGINT
);
