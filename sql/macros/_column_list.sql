-- "comparison" and some keys, as text to put in a query. COLUMNS() would not keep their order.
CREATE MACRO _column_list(keys) AS to_json(['comparison'] || keys::VARCHAR[]).trim('[]');
