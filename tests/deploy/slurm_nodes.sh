#!/usr/bin/env bash
# slurm_nodes.sh FOLDER: process 1 of fresh namespaces, in which it starts two Slurm nodes that
# reach only each other. Everything ends with it.
set -euo pipefail
[[ $$ == 1 ]] || { echo "slurm_cluster.py starts this, in namespaces of its own" >&2 && exit 2; }
folder=$1
cd "$folder"

printf '%s\n' "127.0.0.1 localhost" "10.0.0.1 node1" "10.0.0.2 node2" >hosts
mount --bind hosts /etc/hosts
mount -t tmpfs -o mode=755 none /run
hostname node1
ip netns add node2
ip link add eth0 type veth peer name eth0 netns node2
ip address add 10.0.0.1/24 dev eth0
ip -n node2 address add 10.0.0.2/24 dev eth0
for device in lo eth0; do
  ip link set "$device" up
  ip -n node2 link set "$device" up
done

mkdir -p /run/munge state
(umask 077 && head -c 128 /dev/urandom >/run/munge/key)
munged --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge/log

# With no cgroup plugin in use, this only keeps slurmd from asking systemd for a scope.
echo CgroupPlugin=cgroup/v1 >cgroup.conf
# Slurm only asks that a GPU be a device file.
echo 'NodeName=node2 Name=gpu File=/dev/zero' >gres.conf
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=/run/spool-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
# A requeued job waits for its credential to expire, by default for two minutes.
AuthInfo=cred_expire=15
SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
GresTypes=gpu
NodeName=node1 CPUs=2
NodeName=node2 CPUs=2 Gres=gpu:1
PartitionName=spot Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
CONF

export SLURM_CONF=$folder/slurm.conf
slurmctld -D &
slurmd -D &
nsenter --net=/run/netns/node2 unshare --uts bash -c 'hostname node2 && exec slurmd -D' &
touch started
wait
