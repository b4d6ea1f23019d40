"""Carry particles through a velocity field: flow, seeds, integrator, FTLE and density."""
