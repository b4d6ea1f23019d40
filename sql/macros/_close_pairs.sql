-- One row per pair of tracks of one series that are at most `within` apart at one regular time, with
-- the first such time. Without chance, only at the first regular time of both.
-- Points are sorted into cubes eight times as wide, and each looks only in the cubes that it reaches.
CREATE MACRO _close_pairs(collection, within, chance, every_hours, share) AS TABLE
WITH crowds AS (
    SELECT count(*) * (count(*) - 1) / 2 AS n_pairs
    FROM _tracks AS k, _track_lattice(collection, 1e8)
    WHERE k.collection = collection AND _in_share(k.track_key, share)
    GROUP BY
        init_tick, member, start_tick,
        floor(coalesce(111.2 * start_lon * cos(radians(start_lat)), start_x * unit) / within),
        floor(coalesce(111.2 * start_lat, start_y * unit) / within)
),
allowed AS (
    SELECT CASE
        WHEN NOT coalesce(within BETWEEN 1e-9 AND 1e12, false)
        THEN error('The distance within which tracks are a pair must be above zero')
        WHEN sum(n_pairs) > 5e7
        THEN error(
            'Over 50 million pairs start that close, which is the limit. Give a smaller distance, '
            || 'or thin the tracks with --share (share := in SQL)'
        )
        ELSE true
    END AS ok
    FROM crowds
),
samples AS NOT MATERIALIZED (
    SELECT track_id, series, t, a, b, on_earth
    FROM _track_samples(collection, every_hours, share, true)
    WHERE (is_first OR chance) AND (SELECT ok FROM allowed)
),
points AS NOT MATERIALIZED (
    SELECT
        *,
        8.001 * within::DOUBLE AS width,
        CASE WHEN on_earth THEN 6371 * cos(radians(b)) * cos(radians(a)) ELSE a END / width AS i,
        CASE WHEN on_earth THEN 6371 * cos(radians(b)) * sin(radians(a)) ELSE b END / width AS j,
        CASE WHEN on_earth THEN 6371 * sin(radians(b)) / width ELSE 0.5 END AS k
    FROM samples
),
homes AS (
    SELECT track_id, hash(series, t, floor(i)::BIGINT, floor(j)::BIGINT, floor(k)::BIGINT) AS cube, a, b
    FROM points
),
reaches AS (
    SELECT
        track_id, series, t, a, b, on_earth,
        floor(i - 0.125)::BIGINT AS i0, floor(j - 0.125)::BIGINT AS j0, floor(k - 0.125)::BIGINT AS k0,
        floor(i + 0.125)::BIGINT - i0 + 1 AS ni, floor(j + 0.125)::BIGINT - j0 + 1 AS nj,
        floor(k + 0.125)::BIGINT - k0 + 1 AS nk
    FROM points
),
visits AS (
    SELECT
        track_id, t, a, b, on_earth,
        hash(series, t, i0 + n % ni, j0 + n // ni % nj, k0 + n // (ni * nj)) AS cube
    FROM (SELECT *, unnest(range(ni * nj * nk)) AS n FROM reaches)
)
SELECT visits.track_id AS track_id, homes.track_id AS other_id, min(t) AS met
FROM visits
JOIN homes ON visits.cube = homes.cube AND visits.track_id < homes.track_id
WHERE CASE
    WHEN abs(visits.b - homes.b) > within * CASE WHEN on_earth THEN 0.009 ELSE 1.001 END THEN false
    ELSE _apart(visits.a, visits.b, homes.a, homes.b, on_earth) <= within * (1 + 1e-6)
END
GROUP BY ALL;

-- Joins of all positions spill to disk, in place of taking most of the machine's memory.
SET memory_limit = '600MB';
SET threads = least(4, current_setting('threads'));
