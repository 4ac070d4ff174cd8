#!/usr/bin/env bash
# bundle.sh PREFIX: copies the libraries that an installed roam loads from its conda environment
# into PREFIX, as for the package, so that PREFIX runs without that environment and its compiler.
set -euo pipefail
prefix=$1

torch=$(ldd "$prefix/bin/roam" | awk '$1 == "libtorch_cpu.so" { print $3 }')
conda=${torch%/lib/*}
: "${conda:?cannot tell where the libraries of $prefix/bin/roam are}"

"$conda/bin/cmake" -D "CPACK_TEMPORARY_DIRECTORY=$prefix" -D "CPACK_ROAM_LIBRARIES=$conda/lib" \
  -D "CPACK_ROAM_OBJDUMP=$conda/bin/x86_64-conda-linux-gnu-objdump" \
  -P "$(dirname "$0")/../../cmake/BundleLibraries.cmake"

# On a GPU, LibTorch makes some kernels at run time, and opens these to do so.
if [[ -e $conda/lib/libcaffe2_nvrtc.so ]]; then
  cp --dereference --target-directory "$prefix/lib" \
    "$conda"/lib/{libcaffe2_nvrtc.so,libnvrtc.so.??,libnvrtc-builtins.so.??.?}
fi
