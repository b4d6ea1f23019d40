-- The smallest upright box round a shape. That of a shape split at 180 degrees spans the globe.
CREATE MACRO st_envelope(shape) AS _shape_like(_shapely_envelope(st_aswkb(shape)), shape);
