#!/bin/sh
# Installs Debian's Chromium unless the Python given as $1 already finds a browser.
found() { "$1" -c 'from cdprecorder.browser.finder import find_browser; find_browser()' 2>/dev/null; }

found "$1" && exit 0
if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] || as_root="sudo -n"
    echo "Installing Chromium with apt..." >&2
    { $as_root apt-get update -qq && $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; } >/dev/null
    found "$1" && exit 0
fi
echo "No browser found: install Chrome, Chromium or Edge, or set CDPRECORDER_BROWSER to its path." >&2
exit 1
