-- One row: the regular times at which the statistics of a collection of tracks are taken.
-- Times are microseconds, and the clock runs backward for backward tracks. The interval is the one
-- asked for, else the run's output interval, else the median time between fixes. The clock's phase
-- is that of most releases. by_age and by_clock say whether the stored positions are on it already.
CREATE MACRO _track_lattice(collection, every_hours) AS TABLE
WITH held AS (
    SELECT
        CASE
            WHEN count(*) = 0 THEN error('The catalog has no collection of tracks named ' || collection)
            WHEN NOT every_hours BETWEEN 1e-9 AND 1e8 THEN error('every_hours must be above zero')
            ELSE any_value(r.record)
        END AS record
    FROM _records AS r
    WHERE r.kind = 'collection' AND r.name = collection AND (r.record ->> 'kind') = 'tracks'
),
waits AS (
    SELECT 3600 * (p.age_hours - lag(p.age_hours) OVER (PARTITION BY p.track_id ORDER BY p.age_hours)) AS s
    FROM _positions AS p
    WHERE p.collection = (
        SELECT collection FROM held WHERE every_hours IS NULL AND (record ->> 'every_us') IS NULL
    )
),
rules AS (
    SELECT
        (record ->> 'on_earth')::BOOLEAN AS on_earth,
        (record ->> 'unit_length')::DOUBLE AS unit,
        (record ->> 'length_unit') AS length_unit,
        CASE WHEN (record ->> 'backward')::BOOLEAN THEN -1 ELSE 1 END AS way,
        (record ->> 'duration_us')::BIGINT AS duration,
        (record ->> 'every_us')::BIGINT AS stored_every,
        (record ->> 'max_gap_us')::BIGINT AS max_gap,
        coalesce(
            round(every_hours * 3.6e9),
            stored_every,
            (SELECT 1e6 * CASE WHEN median(s) > 240 THEN 60 * round(median(s) / 60) ELSE median(s) END FROM waits),
            3.6e9
        )::BIGINT AS every
    FROM held
),
phases AS (
    SELECT (way * start_tick % every + every) % every AS phase, count(*) AS n, max(duration_hours) AS longest
    FROM _tracks AS t, rules
    WHERE t.collection = collection
    GROUP BY ALL
),
usual AS (
    SELECT
        CASE WHEN 2 * max(n) > sum(n) THEN arg_max(phase, n) ELSE 0 END AS phase,
        count(*) AS n_phases,
        max(longest) AS longest
    FROM phases
)
SELECT
    rules.* REPLACE (
        CASE
            WHEN longest * 3.6e9 / every <= 1e7 THEN every
            ELSE error('That is over the limit of 10 million times for a track. Give a longer interval')
        END AS every
    ),
    phase,
    coalesce(every % stored_every = 0, false) AS by_age,
    by_age AND n_phases = 1 AS by_clock
FROM rules, usual;
