"""Task notes in Obsidian become sandboxed agent work, checked, with a signed receipt."""

__version__ = "0.1.0"
