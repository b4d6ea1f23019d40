-- The 20 strongest events that were missed.
-- For a threshold of "below", the strongest has the lowest peak.
SELECT
    comparison, time, init_time, member, lon, lat,
    obs_peak AS peak,
    obs_duration_hours AS duration_hours,
    obs_max_area AS max_area,
    obs_event_id AS event_id
FROM matched_events
JOIN comparisons USING (comparison)
JOIN _peak_signs ON collection = observed
WHERE outcome = 'miss'
QUALIFY row_number() OVER (PARTITION BY comparison ORDER BY sign * obs_peak DESC, time, x, y) <= 20
ORDER BY comparison, sign * obs_peak DESC, time;
