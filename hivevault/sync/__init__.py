"""Git: the vault's history."""
