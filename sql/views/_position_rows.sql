-- One row per sampled time of a forecast track, as if the track were scored at that horizon.
-- It is dated and placed by the track's release.
CREATE VIEW _position_rows AS
SELECT
    t.time, t.season, t.init_time, t.member, t.x, t.y, t.lon, t.lat,
    t.name, t.obs_track_id, t.miss_distance, t.top_k,
    p.* RENAME (time AS valid_time),
    age_hours AS horizon_hours,
    age_hours AS sampled_at,
    distance AS fde
FROM _position_outcomes AS p
JOIN _track_rows AS t USING (comparison, fc_track_id);
