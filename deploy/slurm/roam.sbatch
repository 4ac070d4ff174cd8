#!/usr/bin/env bash
# Trains on a Slurm allocation. The arguments are those of `roam train`:
#
#   sbatch --ntasks=8 --cpus-per-task=2 --time=4:00:00 roam.sbatch ant --seed 1
#
# Every task runs an actor and an env server. The learner shares the first node with its tasks,
# since it waits while they work and they wait while it does. To give the learner alone a GPU,
# submit a heterogeneous job: the learner gets the first component, and the tasks the second.
#
#   sbatch --gres=gpu:1 --cpus-per-task=4 : --ntasks=8 --cpus-per-task=2 roam.sbatch ant
#
#   ROAM               the program (default: roam, on the PATH)
#   ROAM_MODELS        the folder of your MJCF models
#   ROAM_ENVSERVER     the command of your own env server, split at spaces
#   ROAM_LEARNER_HOST  the first node's name or address for the others (default: its host name)
#
#SBATCH --job-name=roam
#SBATCH --output=roam-%j.out
#SBATCH --open-mode=append
#SBATCH --requeue
set -euo pipefail

say() { printf 'roam.sbatch: %s\n' "$*" >&2; }
alive() { kill -0 "$1" 2>/dev/null; }

# One task: pair ROAM LEARNER ENVSERVER_COMMAND... If either process crashes, both start afresh.
# shellcheck disable=SC2329 # srun calls it.
pair() {
  local address server actor code
  while true; do
    exec 3< <(exec "${@:3}" --listen 127.0.0.1:0)
    server=$!
    if ! read -r address <&3; then
      say "the env server of task $SLURM_PROCID did not start"
      return 1
    fi
    "$1" actor --learner "$2" --envserver "$address" &
    actor=$!
    while alive "$actor" && alive "$server"; do sleep 1; done
    if alive "$actor"; then kill -KILL "$actor"; fi
    wait "$actor"
    code=$?
    if alive "$server"; then kill "$server"; fi
    # The actor ended by itself: the run is done, or the learner will not have it.
    if ((code < 128)); then return "$code"; fi
    say "restarting the actor and env server of task $SLURM_PROCID"
  done
}

if [[ -z ${SLURM_JOB_ID:-} || $# == 0 ]]; then
  say "usage: sbatch [SLURM OPTIONS] roam.sbatch CONFIG [OPTIONS OF roam train]"
  exit 2
fi
if ! roam=$(type -P "${ROAM:-roam}"); then
  say "cannot find ${ROAM:-roam}; put it on the PATH, or set ROAM"
  exit 2
fi
cpus=${SLURM_CPUS_PER_TASK:-1}
start_tasks=(srun)
if ((${SLURM_HET_SIZE:-1} > 2)); then
  say "expected at most two components: the learner's, and the tasks'"
  exit 2
elif ((${SLURM_HET_SIZE:-1} == 2)); then
  cpus=${SLURM_CPUS_PER_TASK_HET_GROUP_1:-1}
  # That variable names the learner's GPU, which the tasks have not been given.
  start_tasks=(env -u CUDA_VISIBLE_DEVICES srun --het-group=1)
fi
read -ra envserver <<<"${ROAM_ENVSERVER:-}"
if ((${#envserver[@]} == 0)); then
  envserver=("$roam" envserver --threads "$cpus" ${ROAM_MODELS:+--models "$ROAM_MODELS"})
fi

scratch=$(mktemp -d)
token_file=$PWD/roam-$SLURM_JOB_ID.token
trap 'rm -rf "$scratch" "$token_file"' EXIT

# Tasks get the token in their environment, which other users cannot read. The file is for
# `roam status`.
unset ROAM_TOKEN_FILE
ROAM_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export ROAM_TOKEN
rm -f "$token_file"
(umask 077 && set -o noclobber && printf '%s\n' "$ROAM_TOKEN" >"$token_file")

# The learner picks a free port, so jobs can share a node, and its log says which.
mkfifo "$scratch/pipe"
: >"$scratch/log"
(trap '' TERM && exec tee "$scratch/log" <"$scratch/pipe" >&2) &
relay=$!
"$roam" learner --threads "$SLURM_CPUS_ON_NODE" "$@" --listen 0.0.0.0:0 2>"$scratch/pipe" &
learner=$!
stopping=
trap 'stopping=1' TERM INT

port=
while [[ -z $port$stopping ]] && alive "$learner"; do
  sleep 0.2 || true
  port=$(sed -nE '/: listening on /{s/.*listening on [^ ]*:([0-9]+).*/\1/p;q}' "$scratch/log") || true
done
if [[ -n $port ]]; then
  address=${ROAM_LEARNER_HOST:-$HOSTNAME}:$port
  say "to watch: roam status --learner $address --token-file ${token_file@Q}"
  # sbatch copies only this file to the node, so the functions travel as text.
  "${start_tasks[@]}" --export=ALL --cpus-per-task="$cpus" --kill-on-bad-exit=0 --wait=0 \
    bash -c "$(declare -f say alive pair); pair \"\$@\"" pair "$roam" "$address" "${envserver[@]}" &
  tasks=$!
  while [[ -z $stopping ]] && alive "$learner" && alive "$tasks"; do sleep 1 || true; done
  if [[ -z $stopping ]] && ! alive "$tasks" && ! wait "$tasks"; then say "tasks have failed"; fi
fi

# A learner that has finished or failed keeps its exit code. Any other would wait for ever.
trap '' TERM INT
if alive "$learner"; then kill "$learner" || true; fi
code=0
wait "$learner" || code=$?
wait "$relay" || true
exit "$code"
