-- One row per sample of a report entry: a scorer's value on one frame.
CREATE VIEW score_samples AS
SELECT report_hash, model_ref, scorer, options, slice, event_id, s.* EXCLUDE (report)
FROM _score_samples AS s
JOIN scores ON report = report_hash AND s.entry = scores.entry AND bin IS NULL;
