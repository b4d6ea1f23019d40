-- One row per point report.
CREATE TABLE _points (
    collection VARCHAR,
    point_id BIGINT,
    name VARCHAR,
    time TIMESTAMP,
    season VARCHAR,
    x DOUBLE,
    y DOUBLE,
    lon DOUBLE,
    lat DOUBLE,
    source_uri VARCHAR,
    geometry GEOMETRY,
    bbox STRUCT(xmin DOUBLE, ymin DOUBLE, xmax DOUBLE, ymax DOUBLE),
    point_key BIGINT, -- a hash of its name, time and place, and its number among reports alike
    digest BIGINT -- of the columns that were kept
);
