#!/bin/sh
# slurm.sh FOLDER COMMAND...: runs COMMAND beside a Slurm of two nodes, node1 and node2, whose files are in FOLDER.
# It needs root. The daemons live in namespaces of their own, with no network but loopback, and end with COMMAND.
# MORE_SLURM_CONF holds further lines of slurm.conf.
set -eu
if [ $$ -ne 1 ]; then
  exec unshare --net --uts --pid --fork --mount-proc --kill-child sh "$0" "$@"
fi
folder=$1
shift
ip link set lo up
# With no other address than 127.0.0.1, getaddrinfo takes IPv4 to be switched off.
ip address add 127.0.0.2/8 dev lo
hostname localhost
mkdir -p "$folder/controller" "$folder/node1" "$folder/node2"
export SLURM_CONF="$folder/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge
StateSaveLocation=$folder/controller
SlurmctldPidFile=$folder/controller.pid
SlurmctldLogFile=$folder/controller.log
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
SlurmdLogFile=$folder/%n.log
TmpFS=$folder/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MessageTimeout=60
NodeName=node1 NodeHostname=node1 NodeAddr=127.0.0.1 Port=7001 CPUs=4
NodeName=node2 NodeHostname=node2 NodeAddr=127.0.0.1 Port=7002 CPUs=4
PartitionName=all Nodes=ALL Default=YES
${MORE_SLURM_CONF:-}
END
printf '127.0.0.1 localhost node1 node2\n' >"$folder/hosts"
mount --bind "$folder/hosts" /etc/hosts

mungekey --create --keyfile "$folder/key"
munged --force --socket "$folder/munge" --key-file "$folder/key" --pid-file "$folder/munge.pid" \
  --log-file "$folder/munge.log" --seed-file "$folder/seed" 2>"$folder/munge.err"
slurmctld -c
for node in node1 node2; do
  unshare --uts --mount sh -c "hostname $node && mount -t tmpfs tmpfs /dev/shm && slurmd -N $node"
done
tries=0
until [ "$(sinfo -h -t idle -o %D 2>/dev/null)" = 2 ]; do
  if [ $((tries += 1)) -gt 300 ]; then
    tail "$folder"/*.log >&2
    exit 1
  fi
  sleep 0.2
done
"$@"
