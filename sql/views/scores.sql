-- One row per report entry, where bin is NULL. A score that is a curve has one more row for each
-- of its points, at bin along bin_axis; reduction says how they give the entry's own value.
-- slice maps keys to text, as in slice['season']. event_id joins with events. better is 'higher',
-- 'lower' or 'target'. min, max and spread are over the entry's samples: see score_samples.
CREATE VIEW scores AS
SELECT report_hash, model_ref, s.* EXCLUDE (report) REPLACE (options::JSON AS options)
FROM _scores AS s
JOIN reports ON report = report_hash;
