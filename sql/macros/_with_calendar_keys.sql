-- A table with a time column, plus the keys that follow from it.
CREATE MACRO _with_calendar_keys(source) AS TABLE
SELECT *, season_year(time) AS season_year, month(time) AS month, year(time) AS year
FROM query_table(source);
