#!/bin/sh
# login.sh ADDRESS COMMAND...: stands in for ssh. It runs the command on this machine with a fresh login's
# environment, as the host nodeN for the address 127.0.0.N.
while [ "${1#-}" != "$1" ]; do shift; done
host=node${1##*.}
shift
exec env -i PATH="$PATH" HOME="$HOME" unshare --map-root-user --uts sh -c "hostname $host; $*"
