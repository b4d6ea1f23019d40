-- Each collection's events, season by season.
-- It needs no match. Counts are per 100 frames, so that an ensemble compares with observations.
WITH frame_counts AS (
    SELECT
        collection,
        ['DJF', 'MAM', 'JJA', 'SON'][month(time) % 12 // 3 + 1] AS season,
        count(*) AS frames_seen
    FROM frames
    WHERE n_valid_cells > 0
    GROUP BY ALL
)
SELECT
    f.collection, f.season,
    count(event_id) AS n_events,
    100 * n_events / any_value(frames_seen) AS per_100_frames,
    median(duration_hours) AS median_hours,
    median(max_area) AS median_area,
    median(peak) AS median_peak
FROM frame_counts AS f
LEFT JOIN events AS e ON e.collection = f.collection AND e.season IS NOT DISTINCT FROM f.season
GROUP BY f.collection, f.season
ORDER BY f.collection, season_order(f.season);
