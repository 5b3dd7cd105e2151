"""A task's life: problems, readiness, routing, attempts and results."""
