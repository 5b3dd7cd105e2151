"""This machine: its folder, keys, secrets, sandbox, processes and clock."""
