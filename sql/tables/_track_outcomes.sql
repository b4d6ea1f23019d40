-- One row per forecast track, scored at its horizon.
CREATE TABLE _track_outcomes (
    comparison VARCHAR,
    outcome VARCHAR,
    reason VARCHAR,
    name VARCHAR,
    fc_track_id BIGINT,
    obs_track_id BIGINT,
    time TIMESTAMP, -- of the release
    season VARCHAR,
    init_time TIMESTAMP,
    member VARCHAR,
    x DOUBLE, -- x, y, lon and lat place the outcome: the observed release, else the forecast one
    y DOUBLE,
    lon DOUBLE,
    lat DOUBLE,
    horizon_hours DOUBLE,
    n_positions BIGINT,
    beached BOOLEAN,
    fde DOUBLE,
    ade DOUBLE,
    liu_weisberg_skill DOUBLE,
    persistence_ade DOUBLE,
    persistence_skill DOUBLE,
    along_track DOUBLE,
    cross_track DOUBLE,
    fc_displacement DOUBLE,
    obs_displacement DOUBLE
);
