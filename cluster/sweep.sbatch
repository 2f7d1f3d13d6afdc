#!/usr/bin/env bash
# A whole sweep inside one Slurm allocation, with nothing left running on the login node:
#
#   sbatch --nodes=4 --cpus-per-task=32 --time=12:00:00 cluster/sweep.sbatch --config sweep.toml
#
# What follows the script's name goes to `sweep run`. Submit from a shell in which `sweep` is on the PATH,
# or set SWEEP to its full path. Submitting again is safe: only what is missing is computed. Shortly
# before its time is up, the job saves its work and puts itself back in the queue.
#
#SBATCH --job-name=sweep-driver
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@90
set -u

"${SWEEP:-sweep}" run --cluster allocation "$@" &
driver=$!

out_of_time=false
trap 'out_of_time=true; kill -TERM $driver' USR1
trap 'kill -TERM $driver' TERM

# A trap interrupts the wait, so wait until the driver has really gone.
while wait $driver; status=$?; kill -0 $driver 2>/dev/null; do :; done

if $out_of_time && ((status > 128)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
