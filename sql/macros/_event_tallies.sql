-- Event outcomes as _count_outcomes takes them. Only a series made of one lead's frames has a lead.
CREATE MACRO _event_tallies(source) AS TABLE
SELECT
    *,
    obs_event_id AS observed_id,
    CASE
        WHEN init_time IS NULL THEN COLUMNS('^series_(lead.*)')
        ELSE error('An event spans many leads. Count objects, or use onset_lead_hours.')
    END AS "\1"
FROM query_table(source);
