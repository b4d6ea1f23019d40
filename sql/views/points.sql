-- One row per point report, with any columns that `ingest --keep` named.
-- x and y equal lon and lat on Earth.
CREATE VIEW points AS SELECT * EXCLUDE (bbox, point_key, digest) FROM _points;
