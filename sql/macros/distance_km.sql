-- The great-circle distance between the nearest points of two shapes in longitude and latitude, on
-- a sphere of radius 6371 km. 0 if they meet. NULL if either is NULL or empty. Refused in a catalog
-- that is not on Earth.
CREATE MACRO distance_km(a, b) AS
    nullif(_shapely_distance_km(st_aswkb(a), st_aswkb(b)), 'NaN'::DOUBLE);
