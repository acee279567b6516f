#!/bin/sh
# HPC Challenge with its example input, on a grid of 1 by 2. The arguments are the launcher.
set -e
sed 's/^2  *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
"$@" hpcc
grep -q Success=1 hpccoutf.txt
