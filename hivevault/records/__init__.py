"""A typed, frozen view of each kind of note. `hive.Hive` is the way in."""
