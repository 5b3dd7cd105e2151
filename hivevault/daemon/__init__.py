"""Watches the vault, wakes the reconciler, supervises runs and commits. It holds no rule."""
