#!/bin/sh
# offline.sh COMMAND...: runs the command with a network card that leads nowhere. Open MPI 5 starts no daemon over loopback.
exec unshare --map-root-user --net sh -ec '
  ip link set lo up
  ip link add name near type veth peer name far
  ip address add 192.0.2.1/24 dev near
  ip link set near up
  ip link set far up
  exec "$@"' sh "$@"
