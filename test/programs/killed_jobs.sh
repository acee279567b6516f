#!/bin/sh
# killed_jobs.sh SITE: under slurm.sh, nobody's job 1 reaches its time limit, job 2 deadlocks and is cancelled meanwhile,
# and the last crashes with IPM_LOG=none. SITE has the installation goipm, the program fates, and the folders work and logs.
set -eu
site=$1
cd "$site/work"
export PATH="$site/goipm/bin:$PATH" IPM_LOGDIR="$site/logs" IPM_STATEDIR=/dev/shm/site-nobody IPM_ONLY_MPI=1
umask 027

submit() {
  runuser -u nobody -- sbatch -Q -N 2 --ntasks-per-node="$1" --time=10 -o "$2.out" \
    --wrap "LD_PRELOAD='$preload' srun -K --mpi=pmi2 $site/fates $2"
}
await() {
  since=$(date +%s)
  until eval "$1"; do
    if [ $(($(date +%s) - since)) -gt 80 ]; then
      echo "it never came to: $1"
      squeue
      tail ./*.out "$site"/slurm/*.log "$site/messages"
      exit 1
    fi
    sleep 0.2
  done
}
ready() { [ "$(grep -sc ^ready "$1.out")" = "$2" ]; }
over() { [ -z "$(squeue -h -j "$1")" ]; }

submit 1 lag
await "ready lag 2"
# Slurm looks at limits every 30 seconds. The ranks need not spin until then.
awk '/^ready/ { print $3 }' lag.out | xargs kill -STOP

submit 2 ring
await "ready ring 4"
sleep 1
scancel 2
await "over 2"
echo "logs while job 1 runs: $(find "$site/logs" -mindepth 1 | wc -l)"
srun -Q -N 1 -w node1 env USER=root IPM_STATEDIR=/dev/shm/site-root goipm recover --list 2>&1 || true

scontrol update JobId=1 EndTime=now+1
IPM_LOG=none submit 1 crash
await '[ -z "$(squeue -h)" ]'
scontrol show job 1 | grep -o 'JobState=[A-Z]*'
echo "idle nodes: $(sinfo -h -t idle -o %D)"
echo "drained nodes: $(sinfo -h -R | wc -l)"
