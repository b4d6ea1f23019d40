-- The distance between two points: km on the sphere of 6371 km, or else straight in their own units.
CREATE MACRO _apart(a, b, to_a, to_b, on_earth) AS CASE
    WHEN on_earth THEN 2 * 6371 * asin(sqrt(least(
        sin(radians(to_b - b) / 2) * sin(radians(to_b - b) / 2)
        + cos(radians(b)) * cos(radians(to_b)) * sin(radians(to_a - a) / 2) * sin(radians(to_a - a) / 2),
        1
    )))
    ELSE sqrt((to_a - a) * (to_a - a) + (to_b - b) * (to_b - b))
END;
