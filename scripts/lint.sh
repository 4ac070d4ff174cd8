#!/usr/bin/env bash
# Run by `./run lint`, which builds first and supplies the tools: lint.sh BUILD_DIR CACHE_DIR
set -euo pipefail
cd "$(dirname "$0")/.."
build_dir=$1
cache=$2
# shellcheck source=scripts/lint_units.sh
source scripts/lint_units.sh

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

# clang-tidy is slow, so a pass is remembered under a hash of all that could change it: the tool,
# its settings, the compiler flags, and every file that the compiler read.
tidy() {
  local unit=$1 object=${2#"$build_dir"/} key
  key=$({
    clang-tidy --version
    cat .clang-tidy scripts/lint.sh
    cd "$build_dir"
    ninja -t commands -s "$object"
    ninja -t deps "$object" | sed -n 's/^    //p' | xargs -d '\n' cat
  } | sed "s|$PWD||g" | sha256sum)
  [[ -e $cache/${key%% *} ]] && return
  # The environment's GCC searches its include folder unasked.
  clang-tidy --quiet -p "$build_dir/tidy" --config-file=.clang-tidy \
    "--extra-arg=-isystem$ROAM_PREFIX/include" --extra-arg=-O0 --extra-arg=-pthread \
    --extra-arg=-include-pch "--extra-arg=$build_dir/tidy/libraries.pch" "$unit" \
    2> >(grep -v 'warnings generated' >&2)
  touch "$cache/${key%% *}"
}

echo "clang-format"
tracked '*.c' '*.cc' '*.h' | xargs clang-format --dry-run --Werror
echo "buf"
buf lint proto
buf format --diff --exit-code proto
echo "shellcheck"
tracked run .ci/run '*.sh' '*.sbatch' | xargs shellcheck --external-sources
echo "actionlint"
tracked '.github/workflows/*.yml' | xargs actionlint
echo "clang-tidy"
mkdir -p "$cache" "$build_dir/tidy"
# The FAISS GPU call needs CUDA's headers, so `ROAM_FLAVOUR=cuda ./run lint` is what reads it.
sources=('*.cc')
[[ ${build_dir##*/} == cuda ]] || sources+=(':!learner/entropy/neighbours/faiss_gpu_search.cc')
tracked "${sources[@]}" | lint_units "$build_dir/compile_commands.json" >"$build_dir/tidy/units"
# Otherwise the parallel readers below may each try to.
ninja -C "$build_dir" -t recompact
# clang does not know these GCC flags.
sed -E 's/ (-fvect-cost-model|--param)=[a-z0-9=-]*//g' "$build_dir/compile_commands.json" \
  >"$build_dir/tidy/compile_commands.json"
triple=x86_64-conda-linux-gnu
clang++-22 "--target=$triple" "--gcc-toolchain=$ROAM_PREFIX" -isystem "$ROAM_PREFIX/include" \
  "--sysroot=$ROAM_PREFIX/$triple/sysroot" -std=c++20 -DNDEBUG -DPROTOBUF_USE_DLLS \
  -DGTEST_LINKED_AS_SHARED_LIBRARY=1 -ffp-contract=off -fno-math-errno -pthread \
  -fpch-instantiate-templates -x c++-header scripts/lint_libraries.h \
  -o "$build_dir/tidy/libraries.pch"
export -f tidy
export build_dir cache
# shellcheck disable=SC2016 # The inner shell expands it.
xargs -d '\n' -P "$(nproc)" -n 2 bash -euo pipefail -c 'tidy "$0" "$1"' <"$build_dir/tidy/units"
echo "lint passed"
