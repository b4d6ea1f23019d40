-- One row per report entry, and one more for each point of its curve.
CREATE TABLE _scores (
    report VARCHAR,
    entry BIGINT,
    scorer VARCHAR,
    unit VARCHAR,
    lens VARCHAR,
    options VARCHAR, -- JSON
    slice MAP(VARCHAR, VARCHAR),
    comparison VARCHAR,
    event_id BIGINT,
    bin DOUBLE,
    n BIGINT,
    value DOUBLE,
    error VARCHAR,
    better VARCHAR,
    target DOUBLE,
    min DOUBLE,
    max DOUBLE,
    spread DOUBLE,
    pooling VARCHAR,
    bin_axis VARCHAR,
    reduction VARCHAR,
    reference VARCHAR,
    axis VARCHAR,
    note VARCHAR
);
