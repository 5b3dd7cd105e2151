"""Git: the vault's history, and the commits of code tasks."""
