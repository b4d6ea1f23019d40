-- One row per track: a particle, a real drifter or a storm.
-- status is active, beached or left_domain. start_time is the release, so a backward track ends
-- before it starts. length is along the positions, in km (or grid units). geometry is a line, split
-- at the antimeridian, or a point for a track that never moves.
CREATE VIEW tracks AS
SELECT * EXCLUDE (bbox, track_key, drifter_key, digest, init_tick, start_tick, end_tick)
FROM _tracks;
