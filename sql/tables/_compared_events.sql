-- One row per compared event that differs from a stored one. Its event_id is its own key.
CREATE TABLE _compared_events (
    LIKE _events
);
