"""A browser, an endpoint and recordings put together, around the user's program or for many clients."""
