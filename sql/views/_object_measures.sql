-- One row per object that an outcome may point to, with what the segmentation scores need of it.
CREATE VIEW _object_measures AS
SELECT COLUMNS('^(key|class|area|x|y|lon|lat|confidence)$') FROM _object_sides;
