-- matched_points, with a report's own columns as obs_* and an object's own as fc_*.
CREATE VIEW _point_sides AS
WITH forecast_side AS (SELECT COLUMNS('(.+)') AS "fc_\1" FROM objects),
observed_side AS (SELECT COLUMNS('(.+)') AS "obs_\1" FROM points)
SELECT m.*, forecast_side.* EXCLUDE (fc_object_id), observed_side.*
FROM matched_points AS m
LEFT JOIN forecast_side ON side = 'object' AND m.fc_object_id = forecast_side.fc_object_id
LEFT JOIN observed_side ON obs_id = obs_point_id;
