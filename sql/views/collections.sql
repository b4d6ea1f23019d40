-- One row per collection: a named set of events or tracks made with one configuration.
CREATE VIEW collections AS
SELECT
    name AS collection,
    record ->> 'kind' AS kind,
    record -> 'config' AS config,
    record ->> 'units' AS units,
    record ->> 'calendar' AS calendar,
    record ->> 'length_unit' AS length_unit,
    record ->> 'model_ref' AS model_ref,
    (record ->> 'max_gap_us')::BIGINT / 3.6e9 AS max_gap_hours,
    record ->> 'grid' AS grid
FROM _records
WHERE _records.kind = 'collection'
ORDER BY name;
