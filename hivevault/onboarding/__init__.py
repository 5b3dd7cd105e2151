"""Adds hivevault to a vault, and lays out the demo."""
