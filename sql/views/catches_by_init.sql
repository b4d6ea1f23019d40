-- One row per observed event and init (or lead, for --series lead): how many members caught it.
-- A member for which the event was unverifiable is left out. onset_lead_hours is NULL where the
-- event was under way at init.
CREATE VIEW catches_by_init AS
WITH members AS (
    SELECT
        comparison, obs_event_id, time, season, lon, lat, init_time,
        coalesce(onset_lead_hours, series_lead_hours) AS onset_lead_hours,
        series,
        bool_or(outcome = 'hit') AS caught
    FROM _event_outcomes
    WHERE outcome IN ('hit', 'miss')
    GROUP BY ALL
)
SELECT
    * EXCLUDE (series, caught),
    count(*) AS n_members,
    count(*) FILTER (caught) AS n_caught,
    n_caught / n_members AS share_caught
FROM members
GROUP BY ALL;
