-- One row per stored evaluation report, oldest first.
CREATE VIEW reports AS
SELECT
    name AS report_hash,
    record ->> 'model_ref' AS model_ref,
    (record ->> 'created_at')::TIMESTAMP AS created_at,
    (record ->> 'n_scores')::BIGINT AS n_scores,
    (record ->> 'n_errors')::BIGINT AS n_errors,
    record ->> '$.data.forecast.hash' AS forecast_hash,
    record ->> '$.data.observed.hash' AS observed_hash,
    record -> 'config' AS config,
    record -> 'data' AS data
FROM _records
WHERE _records.kind = 'report'
ORDER BY created_at, report_hash;
