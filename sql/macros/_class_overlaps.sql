-- The overlaps of some comparisons between objects of one class, with both objects' measures.
-- The joins are outer ones, so that the planner cannot start from all pairs of a class.
CREATE MACRO _class_overlaps(chosen) AS TABLE
WITH forecast_side AS (SELECT COLUMNS('(.+)') AS "fc_\1" FROM _object_measures),
observed_side AS (SELECT COLUMNS('(.+)') AS "obs_\1" FROM _object_measures)
FROM _overlaps
LEFT JOIN forecast_side USING (fc_key)
LEFT JOIN observed_side USING (obs_key)
WHERE comparison IN chosen AND fc_class IS NOT DISTINCT FROM obs_class;
