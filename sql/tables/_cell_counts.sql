-- One row per pair of frames. Unverifiable cells have data on one side only.
CREATE TABLE _cell_counts (
    comparison VARCHAR,
    time TIMESTAMP,
    season VARCHAR,
    init_time TIMESTAMP,
    lead_hours DOUBLE,
    lead DOUBLE,
    member VARCHAR,
    hits BIGINT,
    misses BIGINT,
    false_alarms BIGINT,
    correct_negatives BIGINT,
    unverifiable BIGINT,
    hits_area DOUBLE,
    misses_area DOUBLE,
    false_alarms_area DOUBLE,
    correct_negatives_area DOUBLE,
    unverifiable_area DOUBLE,
    fc_frame_id BIGINT,
    obs_frame_id BIGINT,
    series BIGINT,
    tick BIGINT
);
