#!/bin/sh
# LAMMPS's example of balancing, whose steps last microseconds. The arguments are the launcher.
set -e
"$@" lmp -in /usr/share/lammps/examples/balance/in.balance.bond.slow -log none
