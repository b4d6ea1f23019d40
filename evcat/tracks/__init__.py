"""Tracks as ragged arrays, their lines, and their rows in a catalog."""
