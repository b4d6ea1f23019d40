-- One row per observed event: the share of forecasts (one for each init and member) that caught it.
-- longest_lead_hours is the most warning of its onset that any member gave, and
-- majority_lead_hours the most that over half of an init's members gave. NULL where there was none.
CREATE VIEW catches AS
SELECT
    comparison, obs_event_id, time, season, lon, lat,
    count(*) AS n_inits,
    sum(c.n_members)::BIGINT AS n_forecasts,
    sum(c.n_caught)::BIGINT AS n_caught,
    sum(c.n_caught) / sum(c.n_members) AS share_caught,
    max(onset_lead_hours) FILTER (c.n_caught > 0) AS longest_lead_hours,
    max(onset_lead_hours) FILTER (c.share_caught > 0.5) AS majority_lead_hours
FROM catches_by_init AS c
GROUP BY ALL;
