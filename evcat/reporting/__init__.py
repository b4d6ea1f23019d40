"""Figures and the HTML page, made from rows. Nothing here reads a catalog."""
