-- Finite-size Lyapunov exponents, per day: ln(ratio) over the mean time that pairs take from first
-- passing a separation, in km, to first passing ratio times it. Separations are within × ratio^k.
-- Times are interpolated in the logarithm of the separation, and never across a gap. Only the n pairs
-- that got there count, so the largest scales, which few reach in time, come out too fast.
-- Other options are those of pair_separations.
CREATE MACRO fsle(
    collection, within := 10, chance := true, every_hours := NULL, share := 1, ratio := sqrt(2)
) AS TABLE
WITH levels AS (
    SELECT
        track_id,
        other_track_id,
        age_hours,
        CASE
            WHEN NOT ratio BETWEEN 1.01 AND 100 THEN error('ratio must be from 1.01 to 100')
            WHEN age_hours = 0 THEN least(ln(greatest(separation / within, 1e-6)) / ln(ratio), 0)
            ELSE ln(greatest(separation / within, 1e-6)) / ln(ratio)
        END AS level
    FROM pair_separations(collection, within, chance, every_hours, share)
),
steps AS (
    SELECT
        *,
        age_hours - lag(age_hours) OVER pair AS hours,
        lag(level) OVER pair AS before,
        max(level) OVER (pair ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS highest
    FROM levels
    WINDOW pair AS (PARTITION BY track_id, other_track_id ORDER BY age_hours)
),
passed AS (
    SELECT *, unnest(range(greatest(ceil(highest), 0)::BIGINT, ceil(level)::BIGINT)) AS k
    FROM steps
    WHERE level > highest
        AND hours < (SELECT 1.5 * every / 3.6e9 FROM _track_lattice(collection, every_hours))
),
crossings AS (
    SELECT
        track_id, other_track_id, k, age_hours - hours * (level - k) / (level - before) AS crossed
    FROM passed
),
growths AS (
    SELECT k, CASE WHEN lead(k) OVER pair = k + 1 THEN lead(crossed) OVER pair - crossed END AS took
    FROM crossings
    WINDOW pair AS (PARTITION BY track_id, other_track_id ORDER BY k)
)
SELECT
    within * pow(ratio, k) AS separation,
    count(*) AS n,
    avg(took) AS mean_hours,
    24 * ln(ratio) / avg(took) AS fsle
FROM growths
WHERE took IS NOT NULL
GROUP BY k
ORDER BY k;
