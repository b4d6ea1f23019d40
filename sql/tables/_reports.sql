-- One row per report: all of it, as the versioned JSON that loads back.
CREATE TABLE _reports (
    report VARCHAR,
    document BLOB
);
