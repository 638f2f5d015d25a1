"""What all live work stands on: the event loop, loopback servers and CDP's types."""
