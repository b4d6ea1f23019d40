-- One row per pair of compared objects that share cells, whether they were matched or not.
CREATE VIEW object_overlaps AS SELECT * EXCLUDE (fc_key, obs_key, series, tick) FROM _overlaps;
