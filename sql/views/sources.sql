-- One row per file that a commit read.
CREATE VIEW sources AS FROM _sources;
