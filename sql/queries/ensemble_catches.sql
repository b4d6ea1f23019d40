-- How many forecasts caught each event, how early.
-- One row per observed event, the strongest first.
SELECT
    comparison, time, peak, n_forecasts, share_caught, longest_lead_hours, majority_lead_hours,
    catches.lon, catches.lat, event_id
FROM catches
JOIN events ON event_id = obs_event_id
JOIN _peak_signs USING (collection)
ORDER BY comparison, sign * peak DESC, time, event_id;
