-- The shape that well-known text describes, such as 'POLYGON ((0 0, 4 0, 0 3, 0 0))'.
CREATE MACRO st_geomfromtext(wkt) AS wkt::VARCHAR::GEOMETRY;
