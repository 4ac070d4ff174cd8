#!/usr/bin/env bash
# Run by `./run lint`, which builds first and supplies the tools: lint.sh BUILD_DIR CACHE_DIR
set -euo pipefail
cd "$(dirname "$0")/.."
build_dir=$1
cache=$2

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

# clang-tidy takes seconds a file, so a pass is remembered under a hash of all that could change it:
# the tool, its settings, the compiler flags, and every file that the compiler read.
tidy() {
  local source=$1 object key
  object=$(find "$build_dir" -path "$build_dir/${source%%/*}/CMakeFiles/*.dir/${source#*/}.o")
  if [[ -z $object ]]; then
    echo "clang-tidy: skipping $source, which this flavour does not build"
    return
  fi
  key=$({
    clang-tidy --version
    cat .clang-tidy scripts/lint.sh
    cd "$build_dir"
    object=${object#"$build_dir"/}
    ninja -t commands -s "$object" | sed "s|$OLDPWD||g"
    ninja -t deps "$object" | sed -n 's/^    //p' | xargs -d '\n' cat
  } | sha256sum)
  [[ -e $cache/${key%% *} ]] && return
  # The environment's GCC searches its include folder unasked.
  clang-tidy --quiet -p "$build_dir/tidy" "--extra-arg=-isystem$ROAM_PREFIX/include" \
    --extra-arg=-O0 --extra-arg=-include-pch "--extra-arg=$build_dir/tidy/libraries.pch" "$source" \
    2> >(grep -v 'warnings generated' >&2)
  touch "$cache/${key%% *}"
}

echo "clang-format"
tracked '*.cc' '*.h' | xargs clang-format --dry-run --Werror
echo "buf"
buf lint proto
buf format --diff --exit-code proto
echo "shellcheck"
tracked run .ci/run '*.sh' '*.sbatch' bench/gpu_check | xargs shellcheck --external-sources
echo "clang-tidy"
mkdir -p "$cache" "$build_dir/tidy"
# Otherwise the parallel readers below may each try to.
ninja -C "$build_dir" -t recompact
# clang does not know this GCC flag.
sed 's/ -fvect-cost-model=[a-z]*//' "$build_dir/compile_commands.json" \
  >"$build_dir/tidy/compile_commands.json"
triple=x86_64-conda-linux-gnu
clang++-22 "--target=$triple" "--gcc-toolchain=$ROAM_PREFIX" -isystem "$ROAM_PREFIX/include" \
  "--sysroot=$ROAM_PREFIX/$triple/sysroot" -std=c++20 -DNDEBUG -DPROTOBUF_USE_DLLS \
  -DGTEST_LINKED_AS_SHARED_LIBRARY=1 -ffp-contract=off -fno-math-errno \
  -fpch-instantiate-templates -x c++-header scripts/lint_libraries.h \
  -o "$build_dir/tidy/libraries.pch"
export -f tidy
export build_dir cache
# shellcheck disable=SC2016 # The inner shell expands it.
tracked '*.cc' | xargs -P "$(nproc)" -n 1 bash -euo pipefail -c 'tidy "$0"'
echo "lint passed"
