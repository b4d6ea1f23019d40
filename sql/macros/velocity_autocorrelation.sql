-- Lagrangian velocity autocorrelation: how alike a track's velocities are at each lag, from 1 at lag
-- 0. Velocities are the moves between consecutive regular ages, less the collection's mean. east and
-- north (x and y off the Earth) are for one component, and autocorrelation for both. Each is divided
-- by the variances of the n velocities on both sides, and is NULL where they do not vary.
-- max_lag_hours defaults to 40 intervals. every_hours and share are as in dispersion.
CREATE MACRO velocity_autocorrelation(
    collection, max_lag_hours := NULL, every_hours := NULL, share := 1
) AS TABLE
WITH lattice AS (FROM _track_lattice(collection, every_hours)),
legs AS (
    SELECT
        track_id, t, b, on_earth,
        lead(t) OVER onward - t AS wait,
        lead(a) OVER onward - a AS da,
        lead(b) OVER onward - b AS db
    FROM _track_samples(collection, every_hours, share, false)
    WINDOW onward AS (PARTITION BY track_id ORDER BY t)
),
moves AS MATERIALIZED (
    SELECT
        track_id,
        t,
        CASE WHEN on_earth THEN (da - 360 * round(da / 360)) * cos(radians(b + db / 2)) ELSE da END AS u,
        db AS v
    FROM legs
    WHERE wait = (SELECT every FROM lattice)
),
means AS (
    SELECT avg(u) AS mean_u, avg(v) AS mean_v, 1e-16 * avg(u * u + v * v) AS noise, max(t) AS oldest
    FROM moves
),
anomalies AS NOT MATERIALIZED (SELECT track_id, t, u - mean_u AS u, v - mean_v AS v FROM moves, means),
lags AS (
    SELECT unnest(range(0, least(coalesce(max_lag_hours * 3.6e9, 40 * every), oldest)::BIGINT + 1, every)) AS lag
    FROM lattice, means
),
shifted AS (SELECT track_id, t + lag AS t, lag, u AS u0, v AS v0 FROM anomalies, lags),
sums AS (
    SELECT
        lag,
        count(*) AS n,
        avg(u0 * u) AS uu, avg(u0 * u0) AS u0u0, avg(u * u) AS u1u1,
        avg(v0 * v) AS vv, avg(v0 * v0) AS v0v0, avg(v * v) AS v1v1
    FROM shifted JOIN anomalies USING (track_id, t)
    GROUP BY lag
)
SELECT
    lag / 3.6e9 AS lag_hours,
    n,
    CASE WHEN least(u0u0, u1u1) > noise THEN uu / sqrt(u0u0 * u1u1) END AS east,
    CASE WHEN least(v0v0, v1v1) > noise THEN vv / sqrt(v0v0 * v1v1) END AS north,
    CASE
        WHEN least(u0u0 + v0v0, u1u1 + v1v1) > noise
        THEN (uu + vv) / sqrt((u0u0 + v0v0) * (u1u1 + v1v1))
    END AS autocorrelation
FROM sums, means
ORDER BY lag;
