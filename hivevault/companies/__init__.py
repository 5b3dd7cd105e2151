"""Companies: founding, the operating cycle and its engines."""
