-- Whether two shapes share a point. Touching counts.
-- Coordinates are taken as a plane. NULL if either shape is.
CREATE MACRO st_intersects(a, b) AS
    CASE st_intersects_extent(a, b)
        WHEN true THEN _shapely_intersects(st_aswkb(a), st_aswkb(b))
        WHEN false THEN false
    END;
