-- One row per pair of positions: a time at which a forecast track and its partner are both known.
-- age_hours counts from the release (a storm forecast's init) and lead_hours from the init, if any.
-- ade and the skills are those of the track up to this time. For the rest, see matched_tracks.
CREATE VIEW matched_positions AS
SELECT
    comparison, name, fc_track_id, obs_track_id, season, init_time, member,
    p.* EXCLUDE (comparison, fc_track_id, outcome, reason) REPLACE (
        coalesce(fc_x, fc_lon) AS fc_x, coalesce(fc_y, fc_lat) AS fc_y,
        coalesce(obs_x, obs_lon) AS obs_x, coalesce(obs_y, obs_lat) AS obs_y
    )
FROM _position_outcomes AS p
JOIN _track_outcomes USING (comparison, fc_track_id)
WHERE p.outcome = 'scored';
