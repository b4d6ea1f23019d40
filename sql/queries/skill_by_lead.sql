-- How the skill for objects falls with lead.
SELECT comparison, lead_hours, n_frames, hits, misses, false_alarms, pod, far, csi, frequency_bias
FROM contingency(['lead_hours'], per := 'object');
