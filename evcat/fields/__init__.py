"""Files and xarray objects as Fields: one variable on a Grid, read a block of frames at a time."""
