-- Whether b lies in a, and not on its border alone: a polygon does not contain its corners.
-- Coordinates are taken as a plane. NULL if either shape is.
CREATE MACRO st_contains(a, b) AS
    CASE st_intersects_extent(a, b)
        WHEN true THEN _shapely_contains(st_aswkb(a), st_aswkb(b))
        WHEN false THEN false
    END;
