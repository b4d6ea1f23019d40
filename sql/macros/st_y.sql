-- The y of a point, which on Earth is its latitude.
CREATE MACRO st_y(point) AS vertex_extract(point, 'y');
