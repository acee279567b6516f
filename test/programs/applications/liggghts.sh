#!/bin/sh
# LIGGGHTS on grains that fall to one end of a box. The arguments are the launcher.
set -e
cat >grains.in <<END
atom_style granular
atom_modify map array
boundary p p f
newton off
communicate single vel yes
units si
region box block 0 0.08 0 0.04 0 0.06 units box
create_box 1 box
lattice sc 0.005
region pile block 0 0.08 0 0.04 0.004 0.04 units box
create_atoms 1 region pile
set group all diameter 0.0045 density 2500
velocity all set 0.1 0.05 0 units box
neighbor 0.001 bin
neigh_modify delay 0
fix m1 all property/global youngsModulus peratomtype 5e6
fix m2 all property/global poissonsRatio peratomtype 0.45
fix m3 all property/global coefficientRestitution peratomtypepair 1 0.9
fix m4 all property/global coefficientFriction peratomtypepair 1 0.1
pair_style gran model hertz tangential history
pair_coeff * *
fix walls all wall/gran model hertz tangential history primitive type 1 zplane 0
fix lid all wall/gran model hertz tangential history primitive type 1 zplane 0.06
fix weight all gravity 9.81 vector 0 0 -1
fix move all nve/sphere
timestep 1e-5
run 5000
END
"$@" liggghts -in grains.in -log none
