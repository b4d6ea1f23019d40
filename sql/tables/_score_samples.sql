-- One row per sample of a report entry.
CREATE TABLE _score_samples (
    report VARCHAR,
    entry BIGINT,
    sample BIGINT,
    time TIMESTAMP,
    init_time TIMESTAMP,
    lead_hours DOUBLE,
    member VARCHAR,
    value DOUBLE
);
