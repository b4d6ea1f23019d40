-- One row per forecast track, with the options that the scores of its members need.
CREATE VIEW _track_rows AS
SELECT
    o.*,
    NULL::DOUBLE AS sampled_at, -- members are compared at their own horizons
    (config ->> 'miss_distance')::DOUBLE AS miss_distance,
    (config ->> 'top_k')::BIGINT AS top_k
FROM _track_outcomes AS o
JOIN comparisons USING (comparison);
