-- One row per commit: one call's change to the catalog.
CREATE VIEW commits AS FROM _commits ORDER BY commit_id;
