"""The AEON engine: each cycle is one run of a skill in an AEON workspace, on GitHub."""
