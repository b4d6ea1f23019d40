-- One row per event and time: the path of its centre (x, y, lon, lat) and of its peak.
-- Of several objects at one time, the largest gives the centre and the strongest the peak.
CREATE VIEW event_paths AS
WITH signs AS (
    SELECT name AS collection, if((record ->> 'below')::BOOLEAN, -1, 1) AS sign
    FROM _records
    WHERE kind = 'collection'
),
steps AS (
    SELECT
        collection, event_id, time, init_time, lead_hours, member,
        first({x: x, y: y, lon: lon, lat: lat} ORDER BY area DESC, object_id) AS centre,
        first(
            {peak: peak, peak_x: peak_x, peak_y: peak_y, peak_lon: peak_lon, peak_lat: peak_lat}
            ORDER BY sign * peak DESC, object_id
        ) AS strongest
    FROM objects
    JOIN signs USING (collection)
    GROUP BY ALL
)
SELECT * EXCLUDE (centre, strongest), unnest(centre), unnest(strongest) FROM steps;
