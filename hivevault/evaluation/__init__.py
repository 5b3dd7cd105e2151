"""Holds work to its contract, signs what was found, and checks such receipts again."""
