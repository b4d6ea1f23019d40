-- The 20 strongest events forecast in vain.
-- For a threshold of "below", the strongest has the lowest peak.
SELECT
    comparison, time, init_time, member, lon, lat,
    fc_peak AS peak,
    fc_duration_hours AS duration_hours,
    fc_max_area AS max_area,
    fc_event_id AS event_id
FROM matched_events
JOIN comparisons USING (comparison)
JOIN _peak_signs ON collection = forecast
WHERE outcome = 'false_alarm'
QUALIFY row_number() OVER (PARTITION BY comparison ORDER BY sign * fc_peak DESC, time, x, y) <= 20
ORDER BY comparison, sign * fc_peak DESC, time;
