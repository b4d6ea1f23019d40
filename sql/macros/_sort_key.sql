-- Sorts a key of any type as users expect: seasons through the year, and member 2 before 10.
CREATE MACRO _sort_key(value) AS
    row(season_order(value), try_cast(value::VARCHAR AS DOUBLE), value);
