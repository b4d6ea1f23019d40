-- One row per comparison. It is behind when a collection has changed since it was matched.
CREATE VIEW comparisons AS
SELECT
    c.name AS comparison,
    fc.name AS forecast,
    obs.name AS observed,
    c.record -> 'config' AS config,
    c.record ->> 'kind' AS kind,
    (c.record ->> 'forecast_revision') <> (fc.record ->> 'revision')
        OR (c.record ->> 'observed_revision') <> (obs.record ->> 'revision') AS behind
FROM _records AS c
JOIN _records AS fc ON fc.kind = 'collection' AND fc.name = (c.record ->> 'forecast')
JOIN _records AS obs ON obs.kind = 'collection' AND obs.name = (c.record ->> 'observed')
WHERE c.kind = 'comparison'
ORDER BY c.name;
