-- The table of each match to point reports, sliced by keys, as `evcat table` prints it.
-- hits, misses and POD count reports. objects_hit, false_alarms and FAR count forecast objects.
CREATE MACRO point_contingency(keys := []) AS TABLE
WITH dated AS (FROM _with_calendar_keys('_point_outcomes'))
SELECT
    *,
    pod(hits, misses) AS pod,
    far(objects_hit, false_alarms) AS far,
    _point_csi(pod(hits, misses), far(objects_hit, false_alarms)) AS csi
FROM _point_totals('dated', keys)
ORDER BY _sort_key(COLUMNS(['comparison'] || keys));
