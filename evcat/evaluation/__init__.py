"""Scorers, the slices they run over, and the report that records what was scored.

Reading and comparing reports needs neither NumPy nor xarray, so `entry`, `report`, `gates` and
`spec` import neither at load.
"""
