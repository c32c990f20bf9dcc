#!/usr/bin/env bash
# Run a command beside a real one-node SLURM with two pretend GPUs: cluster.sh COMMAND...
# Needs root on Debian. The daemons get their own network, mounts and processes, so they
# see only loopback, clash with nothing, and end with this script however it ends.
set -euo pipefail

if [[ $$ != 1 ]]; then
    if ! hash slurmctld slurmd sbatch munged ip 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurm-wlm munge iproute2
    fi
    CLUSTER=$(mktemp -d /tmp/slurm.XXXXXX)
    export CLUSTER
    trap 'rm -rf "$CLUSTER"' EXIT
    unshare --net --uts --pid --mount-proc --kill-child bash "$0" "$@"
    exit
fi

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, glibc tells SLURM that there is no IPv4
chmod 755 "$CLUSTER"
cd "$CLUSTER"

mount --bind "$CLUSTER" /etc/slurm # seen only in here; Snakemake hides SLURM_CONF from srun
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$CLUSTER/munge.socket
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
SlurmctldLogFile=$CLUSTER/slurmctld.log
SlurmdLogFile=$CLUSTER/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
GresTypes=gpu
# The node claims a cluster node's size, whatever this machine has.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
printf 'Name=gpu File=/dev/%s\n' null zero >gres.conf

(umask 077 && head -c 1024 /dev/urandom >munge.key)
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munged.pid" \
    --seed-file="$PWD/munged.seed" --log-file="$PWD/munged.log"
mkdir state spool
slurmctld
slurmd
cd - >/dev/null

until [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; do
    if ((SECONDS > 120)); then
        tail -n 30 "$CLUSTER"/*.log
        echo "SLURM did not start" >&2
        exit 1
    fi
    sleep 0.5
done
"$@" # not exec, as the first process has to reap the daemons' children
