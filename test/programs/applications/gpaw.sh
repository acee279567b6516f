#!/bin/sh
# GPAW, from Python, on a molecule of water in a divided grid. The arguments are the launcher.
set -e
cat >water.py <<END
from ase.build import molecule
from gpaw import GPAW
water = molecule("H2O", vacuum=3)
water.calc = GPAW(mode="fd", h=0.2, parallel={"domain": 2})
water.get_potential_energy()
END
"$@" /usr/bin/gpaw python water.py
