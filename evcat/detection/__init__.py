"""Fields to objects: one file per detector, and the scan that they share."""
