#!/bin/sh
# Runs a Windows program in the prefix that tests/wine.sh has set up, with a throwaway home and no display.
export HOME="$WINEPREFIX/../home" LC_ALL=C.UTF-8 WINEDEBUG="${WINEDEBUG:--all}"
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
unset DISPLAY WAYLAND_DISPLAY
exec wine "$@"
