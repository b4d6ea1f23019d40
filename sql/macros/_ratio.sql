-- A sum over a count, or over another sum. NULL where that is 0.
CREATE MACRO _ratio(total, n) AS total / nullif(n, 0);
