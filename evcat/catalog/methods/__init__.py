"""The public methods of Catalog, one file per job."""
