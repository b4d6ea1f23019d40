-- The centre of a shape, with its coordinates taken as a plane. For an object's or event's true
-- centre, use its lon and lat.
CREATE MACRO st_centroid(shape) AS _shape_like(_shapely_centroid(st_aswkb(shape)), shape);
