#!/bin/sh
# Gerris on a driven cavity, with an adaptive grid. The arguments are the launcher.
set -e
cat >cavity.gfs <<END
2 1 GfsSimulation GfsBox GfsGEdge {} {
  Time { iend = 100 dtmax = 0.01 }
  Refine 5
  SourceViscosity 1e-3
  AdaptVorticity { istep = 1 } { maxlevel = 6 cmax = 0.05 }
}
GfsBox { pid = 0 top = Boundary { BcDirichlet U 1 } }
GfsBox { pid = 1 top = Boundary { BcDirichlet U 1 } }
1 2 right
END
"$@" gerris2D cavity.gfs
