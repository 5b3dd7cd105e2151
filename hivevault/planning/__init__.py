"""Tasks from goals and flows."""
