"""The wire formats of model APIs, and a client for them. Only `client` opens a socket."""
