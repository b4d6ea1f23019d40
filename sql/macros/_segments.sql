-- One row per segment of either side: an object, or all of a frame's objects of a class in `stuff`.
-- Two of one class are a pair when their IoU is over 0.5, which no third can also reach.
-- What two segments share is counted on the observed one's row.
CREATE MACRO _segments(chosen, stuff) AS TABLE
WITH named AS (
    SELECT
        *,
        CASE
            WHEN class IN stuff::VARCHAR[]
                THEN min(key) OVER (PARTITION BY comparison, series, tick, side, class)
            ELSE key
        END AS segment
    FROM _scored_objects(chosen)
),
parts AS (
    SELECT *, sum(area) OVER (PARTITION BY comparison, series, side, segment) AS segment_area
    FROM named
),
shared AS (
    SELECT
        o.comparison, o.series, o.tick,
        fc.segment AS fc_segment,
        obs.segment AS obs_segment,
        sum(shared_area) AS shared,
        shared / (any_value(fc.segment_area + obs.segment_area) - shared) AS segment_iou
    FROM _overlaps AS o
    JOIN parts AS fc
        ON (fc.comparison, fc.series, fc.key, fc.side) = (o.comparison, o.series, fc_key, 'fc')
    JOIN parts AS obs
        ON (obs.comparison, obs.series, obs.key, obs.side) = (o.comparison, o.series, obs_key, 'obs')
    WHERE fc.class IS NOT DISTINCT FROM obs.class
    GROUP BY o.comparison, o.series, o.tick, fc.segment, obs.segment
),
overlapping AS (
    SELECT comparison, series, side, segment, sum(shared) AS shared, max(segment_iou) AS best_iou
    FROM (
        SELECT *, 'fc' AS side, fc_segment AS segment FROM shared
        UNION ALL
        SELECT *, 'obs', obs_segment FROM shared
    )
    GROUP BY ALL
),
segments AS (
    SELECT
        comparison, series, side, segment, time, season, init_time, lead_hours, lead, member, class,
        sum(area) AS segment_area,
        bool_or(verifiable) AS verifiable,
        arg_max(COLUMNS(['x', 'y', 'lon', 'lat']), (area, -key))
    FROM parts
    GROUP BY ALL
)
SELECT
    comparison, time, season, init_time, lead_hours, lead, member, class, x, y, lon, lat, side,
    verifiable,
    CASE WHEN best_iou > 0.5 + 1e-9 THEN least(best_iou, 1) END AS pair_iou,
    CASE side WHEN 'obs' THEN coalesce(shared, 0) ELSE 0 END AS shared_area,
    segment_area - CASE side WHEN 'obs' THEN 0 ELSE coalesce(shared, 0) END AS joint_area
FROM segments
LEFT JOIN overlapping USING (comparison, series, side, segment);
