#!/bin/sh
# Stands in for the desktop's browser: it writes down the address that toolbay asks it to open.
printf '%s\n' "$1" >>"$OPENED_URLS"
