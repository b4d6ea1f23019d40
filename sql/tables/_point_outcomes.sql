-- One row per report and forecast series, per forecast object, and per frame compared.
CREATE TABLE _point_outcomes (
    comparison VARCHAR,
    side VARCHAR, -- report, object or frame
    outcome VARCHAR,
    distance DOUBLE,
    n_reports BIGINT,
    time TIMESTAMP,
    season VARCHAR,
    init_time TIMESTAMP,
    lead_hours DOUBLE,
    lead DOUBLE,
    member VARCHAR,
    x DOUBLE,
    y DOUBLE,
    lon DOUBLE,
    lat DOUBLE,
    fc_object_id BIGINT,
    obs_id BIGINT -- of a point, or of the track that passed there
);
