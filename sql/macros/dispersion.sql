-- Absolute dispersion of a collection of tracks: the mean squared distance from the start, in km²,
-- at each age. n is the number of tracks that remain: one that beached or left counts until its end.
-- every_hours is the interval between ages; by default the run's own, or the median time between
-- fixes. share, from 0 to 1, takes a fixed random part of a very large run. Members are pooled.
CREATE MACRO dispersion(collection, every_hours := NULL, share := 1) AS TABLE
WITH moves AS (
    SELECT t, _apart(start_a, start_b, a, b, on_earth) AS distance
    FROM _track_samples(collection, every_hours, share, false)
)
SELECT t / 3.6e9 AS age_hours, count(*) AS n, avg(distance * distance) AS dispersion
FROM moves
GROUP BY t
ORDER BY t;
