-- Whether two shapes share no point. NULL if either shape is.
CREATE MACRO st_disjoint(a, b) AS NOT st_intersects(a, b);
