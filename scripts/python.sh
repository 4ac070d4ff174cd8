# shellcheck shell=bash
# Installs Python environments into the cache. Sourced by `run`, after environment.sh.
# shellcheck disable=SC2154 # Those two set root and roam_cache.

# pip_in PREFIX COMMAND ARGS...
pip_in() {
  env -u PYTHONPATH -u PYTHONHOME PYTHONNOUSERSITE=1 PIP_ROOT_USER_ACTION=ignore \
    "$1/bin/python" -m pip --quiet --disable-pip-version-check "${@:2}" >&2
}

pip_install() { pip_in "$1" install "${@:2}"; }

# Prints the prefix of a virtual environment on top of python.yml, with the packages of a
# requirements file, installing it first if need be. Further arguments go to `venv`.
venv_prefix() {
  local file=$1 base digest prefix
  base=$(environment_prefix "$root/environments/python.yml") || exit
  read -r digest _ < <(cat - "$file" <<<"$base" | sha256sum)
  prefix=$roam_cache/envs/venv-$(basename "$file" .txt)-${digest:0:10}
  (
    flock 9
    [[ ! -e $prefix/.complete ]] || exit 0
    say "installing the packages of ${file##*/} into $prefix (once)"
    "$base/bin/python" -m venv --clear "${@:2}" "$prefix" >&2 || die "could not create $prefix"
    pip_install "$prefix" --requirement "$file" || die "pip could not install ${file##*/}"
    touch "$prefix/.complete"
  ) 9>"$prefix.lock" || exit
  printf '%s\n' "$prefix"
}

# The stubs that installing generates count too, so a fresh checkout gets them for mypy.
package_digest() {
  (cd "$root" && find proto python/src python/*.* -type f ! -name '*.pyc' -exec sha256sum {} +) |
    sort | sha256sum
}

# Prints the prefix of the test environment. It has this checkout's roam_rl, and takes all else
# from one that checkouts share.
python_prefix() {
  local shared prefix=$root/build/python
  shared=$(venv_prefix "$root/environments/python.txt" --system-site-packages) || exit
  mkdir -p "$root/build"
  (
    flock 9
    [[ $(cat "$prefix/.roam_rl" 2>/dev/null) != "$shared $(package_digest)" ]] || exit 0
    say "installing roam_rl into $prefix"
    "$shared/bin/python" -m venv --clear --system-site-packages --without-pip "$prefix" >&2 || exit
    packages=("$prefix"/lib/python3.*/site-packages)
    printf '%s\n' "$shared/${packages[0]#"$prefix"/}" >"${packages[0]}/shared.pth"
    pip_install "$prefix" "$root/python" || die "pip could not install roam_rl"
    echo "$shared $(package_digest)" >"$prefix/.roam_rl"
  ) 9>"$prefix.lock" || exit
  printf '%s\n' "$prefix"
}

# Runs pytest from the root, on every Python test unless the arguments name some.
python_tests() (
  prefix=$(python_prefix) || exit
  tools=$(environment_prefix "$root/environments/deploy.yml") || exit
  ROAM_PROMTOOL=$(find_promtool) || say "found no promtool, which the alert rules' tests need"
  export ROAM_PROMTOOL
  cd "$root" || exit
  # roam remembers there what its user has trained with.
  XDG_STATE_HOME=$(mktemp -d) || exit
  export XDG_STATE_HOME
  trap 'rm -rf "$XDG_STATE_HOME"' EXIT
  ROAM_BUILD_DIR=$build_dir ROAM_TOOLS=$tools/bin ROAM_PYTHON=$prefix/bin/python \
    PYTHONNOUSERSITE=1 env -u PYTHONPATH "$prefix/bin/python" -m pytest \
    -c python/pyproject.toml --rootdir . "$@"
)
