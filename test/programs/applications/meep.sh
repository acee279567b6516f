#!/bin/sh
# Meep on light in a waveguide. The arguments are the launcher.
set -e
cat >guide.ctl <<END
(set! geometry-lattice (make lattice (size 12 6 no-size)))
(set! geometry (list (make block (center 0 0) (size infinity 1 infinity) (material (make medium (epsilon 11))))))
(set! sources (list (make source (src (make continuous-src (frequency 0.2))) (component Ez) (center -4 0))))
(set! pml-layers (list (make pml (thickness 1))))
(set! resolution 12)
(run-until 400)
END
GUILE_AUTO_COMPILE=0 "$@" meep guide.ctl
