-- For each observed event, the share of forecasts that caught it and the longest warning.
-- The strongest events come first.
SELECT
    comparison, time, peak, n_forecasts, share_caught, longest_lead_hours, majority_lead_hours,
    catches.lon, catches.lat, event_id
FROM catches
JOIN events ON event_id = obs_event_id
JOIN _peak_signs USING (collection)
ORDER BY comparison, sign * peak DESC, time, event_id;
