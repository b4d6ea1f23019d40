-- Missed objects that were almost hit.
-- Many of these just under --min-iou mean that the scores depend on that choice.
WITH best_overlaps AS (
    SELECT comparison, series, obs_key, max(iou) AS best_iou FROM _overlaps GROUP BY ALL
)
SELECT comparison, time, init_time, member, lon, lat, best_iou, obs_object_id
FROM _object_outcomes
JOIN best_overlaps USING (comparison, series, obs_key)
WHERE outcome = 'miss'
ORDER BY comparison, best_iou DESC, time, obs_object_id;
