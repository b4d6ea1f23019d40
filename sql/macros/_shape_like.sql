-- WKB as a shape in the CRS of another.
CREATE MACRO _shape_like(wkb, other) AS st_setcrs(st_geomfromwkb(wkb), st_crs(other));
