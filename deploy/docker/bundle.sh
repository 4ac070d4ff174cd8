#!/usr/bin/env bash
# bundle.sh PREFIX: copies the libraries that an installed roam loads from its conda environment
# into PREFIX/lib, so that PREFIX runs without that environment and its compiler.
set -euo pipefail
shopt -s nullglob
prefix=$1
roam=$prefix/bin/roam

torch=$(ldd "$roam" | awk '$1 == "libtorch_cpu.so" { print $3 }')
conda=${torch%/lib/*}
: "${conda:?cannot tell where the libraries of $roam are}"

# What ldd cannot see, since it is opened at run time: MKL's kernels for each instruction set, and
# the compiler of the kernels that LibTorch makes on a GPU.
opened=("$conda"/lib/libmkl_{def,mc3,avx2,avx512}.so.* "$conda"/lib/libmkl_vml_*.so.*)
if [[ -e $conda/lib/libcaffe2_nvrtc.so ]]; then
  opened+=("$conda"/lib/{libcaffe2_nvrtc.so,libnvrtc-builtins.so.??.?})
fi
# MuJoCo's plugins are looked for in ../bin/mujoco_plugin from its library.
cp --recursive --dereference "$conda/bin/mujoco_plugin" "$prefix/bin/"

mkdir -p "$prefix/lib"
{
  printf '%s\n' "${opened[@]}"
  ldd "$roam" "${opened[@]}" "$conda"/bin/mujoco_plugin/* |
    awk -v inside="$conda/" '$2 == "=>" && index($3, inside) == 1 { print $3 }'
} | xargs -d '\n' realpath | sort --unique | xargs -d '\n' cp --target-directory "$prefix/lib"

# ldd lists a library once, though it may be asked for by several names: libgomp is LLVM's libomp.
for name in "$conda"/lib/*.so*; do
  [[ -L $name && -e $name ]] || continue
  file=$(realpath "$name")
  if [[ -f $prefix/lib/${file##*/} && ! -e $prefix/lib/${name##*/} ]]; then
    ln --symbolic "${file##*/}" "$prefix/lib/${name##*/}"
  fi
done

# The libraries already look for each other in their own folder.
# shellcheck disable=SC2016 # CMake and the loader expand these.
"$conda/bin/cmake" -D "roam=$roam" -P <(echo 'file(RPATH_SET FILE ${roam} NEW_RPATH $ORIGIN/../lib)')
