-- Relative diffusivity: half the growth rate of pair dispersion, in m²/s (on plain pixels, grid
-- units² a second), between each age and the one before. A diffusivity K alone gives 4K. Only the n
-- pairs present at both ages count, so losing pairs adds no growth. separation is their root mean
-- square, in km, and age_hours the middle of the interval. Options are those of pair_separations.
CREATE MACRO relative_diffusivity(
    collection, within := 10, chance := true, every_hours := NULL, share := 1
) AS TABLE
WITH steps AS (
    SELECT
        age_hours AS age,
        age_hours - lag(age_hours) OVER pair AS hours,
        separation * separation AS later,
        lag(separation * separation) OVER pair AS earlier
    FROM pair_separations(collection, within, chance, every_hours, share)
    WINDOW pair AS (PARTITION BY track_id, other_track_id ORDER BY age_hours)
)
SELECT
    age - every / 7.2e9 AS age_hours,
    count(*) AS n,
    sqrt(avg(later + earlier) / 2) AS separation,
    avg(later - earlier) / (2 * every / 1e6) * CASE length_unit WHEN 'km' THEN 1e6 ELSE 1 END AS diffusivity
FROM steps, _track_lattice(collection, every_hours)
WHERE hours < 1.5 * every / 3.6e9
GROUP BY age, every, length_unit
ORDER BY age;
