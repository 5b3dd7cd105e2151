"""Merges two versions of a vault, by property and by paragraph. It touches no file."""
