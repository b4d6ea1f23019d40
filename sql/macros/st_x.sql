-- The x of a point, which on Earth is its longitude.
CREATE MACRO st_x(point) AS vertex_extract(point, 'x');
