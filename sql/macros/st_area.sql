-- The area of a shape in its own coordinates: square degrees on Earth, where area_km2 is the one
-- to use.
CREATE MACRO st_area(shape) AS _shapely_area(st_aswkb(shape));
