"""Tables as people save them: CSV in its many forms, Parquet, vector files and data frames."""

from evcat.tabular.reading import open_text, read_table
from evcat.tabular.table import LAT, LON, TIME, Table, key
from evcat.tabular.times import DATE_ORDERS

__all__ = ["DATE_ORDERS", "LAT", "LON", "TIME", "Table", "key", "open_text", "read_table"]
