-- The 20 events that swept the most ground.
-- They are per collection. The footprint is in km², or in grid coordinates off the Earth.
WITH measured AS (
    SELECT
        collection, start_time, member, duration_hours, peak,
        CASE WHEN lon IS NULL THEN st_area(geometry) ELSE area_km2(geometry) END AS footprint,
        event_id, geometry
    FROM events
)
FROM measured
QUALIFY row_number() OVER (PARTITION BY collection ORDER BY footprint DESC, event_id) <= 20
ORDER BY collection, footprint DESC, event_id;
