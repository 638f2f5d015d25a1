"""A live recording: the observer, the capture and the cassette, put together."""
