#!/bin/sh
# GROMACS on a small box of water, with long-range forces. The arguments are the launcher.
set -e
printf '#include "oplsaa.ff/%s.itp"\n' forcefield spce >topol.top
printf '[ system ]\nwater\n[ molecules ]\n' >>topol.top
printf 'nsteps=600\ndt=0.002\ncoulombtype=pme\nrcoulomb=0.8\nrvdw=0.8\n' >grompp.mdp
mpirun.openmpi -n 1 gmx_mpi solvate -cs spc216.gro -box 3.72412 1.86206 3.72412 -o conf.gro -p topol.top
mpirun.openmpi -n 1 gmx_mpi grompp
"$@" gmx_mpi mdrun -ntomp 1 -pin off -noconfout -notunepme
