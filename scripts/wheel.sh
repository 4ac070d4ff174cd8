# shellcheck shell=bash
# Builds the wheel that has the program inside. Sourced by `run`, after python.sh.
# shellcheck disable=SC2154 # That sets root, flavour and roam_cache.

wheel_torch=2.11

# torch_folder TOOLS VERSION: prints the folder of PyPI's torch, installing it first if need be.
# Linking needs none of the packages that it depends on.
torch_folder() {
  local prefix=$roam_cache/envs/torch-$2
  (
    flock 9
    [[ ! -e $prefix/.complete ]] || exit 0
    say "installing PyTorch $2 into $prefix (once)"
    rm -rf "$prefix"
    pip_install "$1" --no-deps --no-compile --target "$prefix" "torch==$2.*" ||
      die "pip could not install PyTorch $2"
    touch "$prefix/.complete"
  ) 9>"$prefix.lock" || exit
  printf '%s\n' "$prefix/torch"
}

# build_wheel [--torch VERSION]: prints the wheel's path.
build_wheel() {
  local version=$wheel_torch tools torch native
  if (($# > 0)); then
    [[ $# == 2 && $1 == --torch && $2 =~ ^[0-9]+\.[0-9]+$ ]] ||
      die "usage: ./run wheel [--torch MAJOR.MINOR]"
    version=$2
  fi
  [[ $flavour == cpu ]] || die "the wheel takes CUDA from PyTorch; unset ROAM_FLAVOUR"
  tools=$(environment_prefix "$root/environments/wheel.yml")
  torch=$(torch_folder "$tools" "$version")
  build_dir=$root/build/wheel-torch$version
  build roam "-DROAM_WHEEL_TORCH=$torch" "-DROAM_PATCHELF=$tools/bin/patchelf" -DBUILD_TESTING=OFF

  native=$build_dir/native
  rm -rf "$native" "$build_dir"/*.whl
  tool cmake --install "$build_dir" --prefix "$native" >/dev/null
  echo "$version" >"$native/torch-version"
  ROAM_NATIVE=$native pip_in "$tools" wheel --no-deps --wheel-dir "$build_dir" "$root/python"
  printf '%s\n' "$build_dir"/*.whl
}
