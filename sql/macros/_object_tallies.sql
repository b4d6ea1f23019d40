-- Object outcomes as _count_outcomes takes them.
CREATE MACRO _object_tallies(source) AS TABLE
SELECT *, obs_object_id AS observed_id FROM query_table(source);
