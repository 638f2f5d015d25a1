"""Finding and launching Chrome, and one CDP connection to it."""
