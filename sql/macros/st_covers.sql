-- Whether no point of b lies outside a. Unlike st_contains, it holds for a's border.
-- Coordinates are taken as a plane. NULL if either shape is.
CREATE MACRO st_covers(a, b) AS
    CASE st_intersects_extent(a, b)
        WHEN true THEN _shapely_covers(st_aswkb(a), st_aswkb(b))
        WHEN false THEN false
    END;
