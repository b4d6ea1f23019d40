-- One row per outcome of a match to point reports or to the fixes of tracks.
-- Where side is 'report', there is a row for each forecast series that holds the report's time: a
-- hit (with the nearest object that it matches), a miss or unverifiable. Where side is 'object', it
-- is a hit (by n_reports), a false_alarm or unverifiable. obs_id is a point_id, or a track_id.
CREATE VIEW matched_points AS FROM _point_outcomes WHERE side <> 'frame';
