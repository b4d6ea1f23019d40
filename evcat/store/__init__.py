"""The catalog on disk: schemas, parts, commits and the DuckDB connection.

Reading through SQL needs DuckDB alone, so `state`, `schemas`, `connection` and `result` import
neither NumPy nor Arrow at load.
"""
