-- One row per position. The rows of a track are consecutive, by rising age.
CREATE TABLE _positions (
    collection VARCHAR,
    track_id BIGINT,
    time TIMESTAMP,
    age_hours DOUBLE,
    x DOUBLE, -- NULL where it is the longitude
    y DOUBLE,
    lon DOUBLE,
    lat DOUBLE
);
