"""Confines every agent and check. `choosing.open_sandbox` gives the one that is good here."""
