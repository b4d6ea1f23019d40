"""The user's own slices (seasons, regions, manifests), and resampling in blocks of time.

Nothing here knows of a catalog: contingency tables and field scores share these definitions.
"""

UNASSIGNED = "__unassigned__"  # The slice of whatever no season, region or manifest row holds.
