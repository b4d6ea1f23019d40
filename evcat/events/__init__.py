"""Objects and events: what detection and matching share."""
