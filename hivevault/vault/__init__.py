"""Notes, links, schemas, the index and inert text. `store.Vault` is the way in."""
