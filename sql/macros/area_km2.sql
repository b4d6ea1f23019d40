-- The area of a shape in longitude and latitude, on a sphere of radius 6371 km. 0 for points and
-- lines. Refused in a catalog that is not on Earth, where st_area applies.
CREATE MACRO area_km2(shape) AS _shapely_area_km2(st_aswkb(shape));
