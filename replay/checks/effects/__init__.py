"""The checks on effects, with the matcher and the rules that they share."""
