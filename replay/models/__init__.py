"""The wire formats of model APIs. Nothing here opens a socket."""
