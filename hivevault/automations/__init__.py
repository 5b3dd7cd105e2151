"""Tasks from schedules and events."""
