#!/bin/sh
# The first steps of OpenFOAM's tutorial of a breaking dam. The arguments are the launcher.
set -e
export WM_PROJECT_DIR=/usr/share/openfoam
cp -r /usr/share/doc/openfoam-examples/examples/multiphase/interFoam/laminar/damBreak/damBreak/* .
gunzip -qr . || true
sed -i 's/^endTime .*/endTime 0.3;/; s/^writeInterval .*/writeInterval 0.3;/; /sampling/d' system/controlDict
echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }' >system/decomposeParDict
blockMesh
setFields
decomposePar
"$@" interFoam -parallel
