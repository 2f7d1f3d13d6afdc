#!/usr/bin/env bash
# A throwaway one-node Slurm on loopback, for the tests. It needs neither systemd nor cgroups.
#
#   apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge
#   eval "$(cluster/test-slurm.sh start /tmp/slurm)"      # sets SLURM_CONF
#   cluster/test-slurm.sh stop /tmp/slurm
#
# The daemons run as you and keep everything in the folder. Its path holds a Unix socket, so keep it short.
# SLURM_TEST_PORT (default 16817) and the port after it must be free.
set -euo pipefail
PATH=$PATH:/usr/sbin

fail() { echo "test-slurm: $*" >&2; exit 1; }
[[ $# == 2 && ($1 == start || $1 == stop) ]] || fail "usage: $0 start|stop FOLDER"
folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf

# A recorded pid counts only while its command line still names our folder.
is_running() { grep -qsaF "$folder/" "/proc/$(cat "$folder/$1.pid" 2>/dev/null || echo none)/cmdline"; }
has_stopped() { ! is_running "$1"; }
no_jobs() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }
node_is_up() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }

soon() {
    for _ in {1..150}; do "$@" && return; sleep 0.2; done
    return 1
}

stop() {
    if is_running slurmctld; then
        scancel --partition=test || true
        soon no_jobs || echo "test-slurm: some jobs are still running" >&2
    fi
    for daemon in slurmd slurmctld munged; do
        is_running $daemon || continue
        pid=$(cat "$folder/$daemon.pid")
        kill "$pid"
        soon has_stopped $daemon || kill -KILL "$pid"
    done
}

start() {
    for daemon in munged slurmctld slurmd; do
        command -v $daemon >/dev/null || fail "$daemon is not installed"
        has_stopped $daemon || fail "already running in $folder"
    done
    node=$(hostname -s)
    port=${SLURM_TEST_PORT:-16817}
    # Told not to listen everywhere, the daemons listen wherever the host name leads.
    address=$(getent ahostsv4 "$(hostname)" | cut -d' ' -f1 | sort -u | paste -sd,)
    [[ $address =~ ^127\.[0-9.]+$ ]] || fail "the host name must lead only to loopback, not to '$address'"

    mkdir -p "$folder/state" "$folder/spool"
    touch "$folder/plugstack.conf"
    (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$folder/munge.sock,cred_expire=5

SlurmctldHost=$node($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny

StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdPidFile=$folder/slurmd.pid
SlurmdLogFile=$folder/slurmd.log

ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=5
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1

# More cores than the machine may have, so that several tests can hold jobs at once.
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=$address CPUs=8 RealMemory=16000
PartitionName=test Nodes=ALL Default=YES MaxTime=INFINITE State=UP
END

    trap stop EXIT
    munged --origin=127.0.0.1 --socket="$folder/munge.sock" --key-file="$folder/munge.key" \
        --seed-file="$folder/munged.seed" --pid-file="$folder/munged.pid" --log-file="$folder/munged.log" >&2
    slurmctld -c -f "$SLURM_CONF" >&2
    slurmd -c -f "$SLURM_CONF" >&2
    soon node_is_up || fail "the node did not come up; see the logs in $folder"
    trap - EXIT
    printf 'export SLURM_CONF=%q\n' "$SLURM_CONF"
}

"$1"
