-- The point at x and y, which on Earth are longitude (-180 to 180) and latitude. NULL if either is.
CREATE MACRO st_point(x, y) AS ('POINT (' || x::DOUBLE || ' ' || y::DOUBLE || ')')::GEOMETRY;
