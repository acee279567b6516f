#!/bin/sh
# ABINIT on a crystal of silicon, with its FFTs divided. The arguments are the launcher.
set -e
cat >si.abi <<END
pp_dirpath "/usr/share/abinit/psp" pseudos "14si.pspnc"
acell 3*10.2 rprim 0 .5 .5  .5 0 .5  .5 .5 0
ntypat 1 znucl 14 natom 2 typat 1 1 xred 0 0 0  .25 .25 .25
ecut 20 ngkpt 2 2 2 nshiftk 1 shiftk 0 0 0 nband 8 nstep 10 toldfe 1e-12
paral_kgb 1 np_spkpt 1 npband 1 npfft 2 prtwf 0 prtden 0
END
"$@" abinit si.abi
