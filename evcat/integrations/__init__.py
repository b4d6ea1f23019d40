"""evcat inside model development: streams, monitors, trackers and the ladder."""
