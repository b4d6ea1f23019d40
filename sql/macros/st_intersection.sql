-- The part that two shapes share, in the CRS of the first. It is empty if there is none.
CREATE MACRO st_intersection(a, b) AS
    _shape_like(_shapely_intersection(st_aswkb(a), st_aswkb(b)), a);
