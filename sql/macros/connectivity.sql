-- Connectivity: of the tracks that start in each source region, how many (n) and what fraction are in
-- each destination at an age, by default their end. regions names a table or CTE with the columns
-- region and geometry. A beached track stays where it is, and is also counted in `beached`. Outside
-- every region is __unassigned__; a track that is gone by then is __left_domain__ or __ended__.
-- A region holds its western and southern edges. If none overlap, a source's fractions sum to 1.
CREATE MACRO connectivity(collection, regions, age_hours := NULL, share := 1) AS TABLE
WITH journeys AS MATERIALIZED (
    SELECT
        k.track_id,
        coalesce(k.start_lon, k.start_x) AS from_a,
        coalesce(k.start_lat, k.start_y) AS from_b,
        coalesce(age_hours >= k.duration_hours, true) AS over,
        over AND k.status = 'beached' AS beached,
        CASE WHEN over THEN coalesce(k.end_lon, k.end_x) ELSE s.a / unit END AS to_a,
        CASE WHEN over THEN coalesce(k.end_lat, k.end_y) ELSE s.b / unit END AS to_b,
        CASE
            WHEN over AND k.status = 'left_domain' THEN '__left_domain__'
            WHEN to_a IS NULL OR (k.status = 'active' AND age_hours > k.duration_hours) THEN '__ended__'
        END AS fate,
        l.on_earth
    FROM _tracks AS k
    CROSS JOIN _track_lattice(collection, 1e8) AS l
    LEFT JOIN (
        FROM _track_samples(collection, age_hours, share, false) WHERE t = round(age_hours * 3.6e9)
    ) AS s USING (track_id)
    WHERE k.collection = collection AND _in_share(k.track_key, share)
),
ends AS (
    SELECT track_id, true AS is_start, from_a + 1e-7 AS a, from_b + 0.618e-7 AS b, on_earth FROM journeys
    UNION ALL
    SELECT track_id, false, to_a + 1e-7, to_b + 0.618e-7, on_earth FROM journeys WHERE fate IS NULL
),
points AS MATERIALIZED (
    SELECT
        track_id,
        is_start,
        CASE
            WHEN on_earth THEN st_point(a - 360 * floor((a + 180) / 360), least(b, 90))
            ELSE st_point(a, b)
        END AS point
    FROM ends
),
placed AS MATERIALIZED (
    SELECT DISTINCT track_id, is_start, r.region::VARCHAR AS region
    FROM points, query_table(regions) AS r
    WHERE st_intersects(r.geometry, point)
),
sources AS (
    SELECT
        j.*,
        coalesce(region, '__unassigned__') AS source,
        count(*) OVER (PARTITION BY region) AS released
    FROM journeys AS j LEFT JOIN (FROM placed WHERE is_start) USING (track_id)
),
counts AS (
    SELECT
        source,
        coalesce(fate, region, '__unassigned__') AS destination,
        count(*) AS n,
        count(*) / any_value(released) AS fraction,
        count(*) FILTER (beached) AS beached
    FROM sources LEFT JOIN (FROM placed WHERE NOT is_start) USING (track_id)
    GROUP BY ALL
)
FROM counts
ORDER BY source, destination;
