-- One row per object of either side. Two of one class pair at an IoU of 0.5 or more. Objects of one
-- side never overlap, so only two exact halves can compete, and then the more confident one wins.
-- A pair is placed at its observed object.
CREATE MACRO _detections(chosen) AS TABLE
WITH parts AS (FROM _scored_objects(chosen)),
candidates AS (
    SELECT o.comparison, o.series, fc_key, obs_key, iou, obs.x, obs.y, obs.lon, obs.lat
    FROM _overlaps AS o
    JOIN parts AS fc
        ON (fc.comparison, fc.series, fc.key, fc.side) = (o.comparison, o.series, fc_key, 'fc')
    JOIN parts AS obs
        ON (obs.comparison, obs.series, obs.key, obs.side) = (o.comparison, o.series, obs_key, 'obs')
    WHERE iou >= 0.5 - 1e-9 AND fc.class IS NOT DISTINCT FROM obs.class
    QUALIFY
        row_number() OVER (
            PARTITION BY o.comparison, o.series, obs_key ORDER BY fc.confidence DESC, fc_key
        ) = 1
        AND row_number() OVER (PARTITION BY o.comparison, o.series, fc_key ORDER BY obs_key) = 1
),
pairs AS (
    SELECT *, 'fc' AS side, fc_key AS key FROM candidates
    UNION ALL
    SELECT *, 'obs', obs_key FROM candidates
)
SELECT
    comparison, time, season, init_time, lead_hours, lead, member, class, side, key, confidence,
    iou AS pair_iou,
    coalesce(pairs.x, parts.x) AS x,
    coalesce(pairs.y, parts.y) AS y,
    coalesce(pairs.lon, parts.lon) AS lon,
    coalesce(pairs.lat, parts.lat) AS lat
FROM parts
LEFT JOIN pairs USING (comparison, series, side, key)
WHERE verifiable OR iou IS NOT NULL;
