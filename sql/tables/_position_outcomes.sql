-- One row per time at which a forecast track was sampled, with its scores up to that time.
CREATE TABLE _position_outcomes (
    comparison VARCHAR,
    fc_track_id BIGINT,
    outcome VARCHAR,
    reason VARCHAR,
    time TIMESTAMP,
    age_hours DOUBLE,
    lead_hours DOUBLE,
    beached BOOLEAN,
    distance DOUBLE,
    ade DOUBLE,
    liu_weisberg_skill DOUBLE,
    persistence_ade DOUBLE,
    persistence_skill DOUBLE,
    along_track DOUBLE,
    cross_track DOUBLE,
    fc_displacement DOUBLE,
    obs_displacement DOUBLE,
    fc_x DOUBLE, -- x and y are NULL on Earth, and lon and lat off it
    fc_y DOUBLE,
    fc_lon DOUBLE,
    fc_lat DOUBLE,
    obs_x DOUBLE,
    obs_y DOUBLE,
    obs_lon DOUBLE,
    obs_lat DOUBLE
);
