"""Taking a recording's steps again: wait until the page is ready, find the element, send real input."""
