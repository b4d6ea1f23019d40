-- The year that a time's season is counted in: December belongs to the next. NULL for NULL.
CREATE MACRO season_year(t) AS year(t) + (month(t) = 12)::INTEGER;
