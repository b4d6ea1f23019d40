"""Stored cells to outcomes: the common sample, the pairing rules and the assignment."""
