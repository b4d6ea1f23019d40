-- One row per collection: -1 where a lower peak is a stronger event, else 1.
CREATE VIEW _peak_signs AS
SELECT name AS collection, CASE WHEN (record ->> 'below')::BOOLEAN THEN -1 ELSE 1 END AS sign
FROM _records
WHERE kind = 'collection';
