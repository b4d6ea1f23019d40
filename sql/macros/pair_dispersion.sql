-- Pair (relative) dispersion: the mean squared separation, in km², of the pairs of pair_separations
-- at each age since they were first close. n is the number of pairs that remain.
CREATE MACRO pair_dispersion(
    collection, within := 10, chance := true, every_hours := NULL, share := 1
) AS TABLE
SELECT age_hours, count(*) AS n, avg(separation * separation) AS dispersion
FROM pair_separations(collection, within, chance, every_hours, share)
GROUP BY age_hours
ORDER BY age_hours;
