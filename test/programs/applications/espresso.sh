#!/bin/sh
# Quantum ESPRESSO's pw.x on a crystal of silicon, with its plane waves divided. The arguments are the launcher.
set -e
cat >si.in <<END
&control pseudo_dir='/usr/share/espresso/pseudo', disk_io='none' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=50 /
&electrons conv_thr=1e-12 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
4 4 4 1 1 1
END
"$@" pw.x -nk 1 -in si.in
