"""The model tap, between an agent and its model's provider."""
