-- One row per file that a commit read.
CREATE TABLE _sources (
    collection VARCHAR,
    commit_id BIGINT,
    source_uri VARCHAR,
    size_bytes BIGINT,
    modified_at TIMESTAMP
);
