-- One row per commit.
CREATE TABLE _commits (
    commit_id BIGINT,
    created_at TIMESTAMP,
    command VARCHAR,
    evcat_version VARCHAR
);
