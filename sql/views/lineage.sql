-- One row per split or merge, at the time of the later frame. In a split the child is a new
-- event. In a merge the child goes on from another parent.
CREATE VIEW lineage AS
SELECT
    collection,
    parent.event_id AS parent_event_id,
    child.event_id AS child_event_id,
    kind,
    time,
    parent_object_id,
    child_object_id
FROM _lineage
JOIN _members AS parent ON parent.object_id = parent_object_id
JOIN _members AS child ON child.object_id = child_object_id
WHERE NOT (parent.too_short OR child.too_short);
