#!/bin/sh
# CP2K's example of a molecule of water. The arguments are the launcher.
set -e
export CP2K_DATA_DIR=/usr/share/cp2k
"$@" cp2k.psmp /usr/share/doc/cp2k/examples/H2O.inp
