"""The `critics` check: each critic's score, and the best pairing of calls."""
