#!/bin/sh
# LAMMPS's example of a peptide in water, with long-range forces. The arguments are the launcher.
set -e
cp /usr/share/lammps/examples/peptide/* .
"$@" lmp -in in.peptide -log none
