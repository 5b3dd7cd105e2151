"""A note for each company that shows all of it. `page` lists its sections."""
