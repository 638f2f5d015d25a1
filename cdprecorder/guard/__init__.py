"""Safe mode: nothing that a page writes leaves the browser."""
