#!/usr/bin/env bash
# Opt-in, for its 4 GB download: shows that the CUDA flavour compiles, links, and starts without a
# GPU. With a GPU, `ROAM_FLAVOUR=cuda ./run test` runs the CUDA cases too.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
previous=$(readlink build/roam || true)
trap 'rm -rf "$scratch"; [[ -z $previous ]] || ln -sfn "$previous" build/roam' EXIT

expect() {
  grep --quiet --fixed-strings -- "$1" "$scratch/log" || {
    cat "$scratch/log"
    echo "expected: $1"
    exit 1
  }
  echo "ok: $1"
}

ROAM_FLAVOUR=cuda ./run build
roam=build/cuda/roam
{ ldd "$roam" && grep --only-matching --text bfKnn "$roam"; } >"$scratch/log"
expect libtorch_cuda.so
expect bfKnn

export CUDA_VISIBLE_DEVICES=
small=(train slope --epochs 1 --set rollout.trajectories=10 --set algorithm.neighbours=faiss)
"$roam" "${small[@]}" --out "$scratch/auto" >"$scratch/log" 2>&1 || true
expect "learning on cpu (device: auto)"
expect "done; next"
"$roam" "${small[@]}" --out "$scratch/cuda" --set device=cuda >"$scratch/log" 2>&1 ||
  echo "exit code $?" >>"$scratch/log"
expect "CUDA finds no GPU"
expect "exit code 2"
