# shellcheck shell=bash
# Installs conda-forge environments into a cache outside the checkout. Sourced by `run`.

roam_cache=${ROAM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/roam}
roam_cache=$(realpath -m -- "$roam_cache")
micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/latest/download
micromamba_url=${ROAM_MICROMAMBA_URL:-$micromamba_release/micromamba-linux-64}

say() { printf 'roam: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document "$2" "$1"
  else
    die "downloading micromamba needs curl or wget; install one of them, or micromamba itself"
  fi
}

fetch_micromamba() {
  local target=$1 expected actual
  say "found no micromamba, mamba or conda; downloading $micromamba_url"
  mkdir -p "$(dirname "$target")"
  if ! download "$micromamba_url" "$target.part" ||
    ! download "$micromamba_url.sha256" "$target.sha256"; then
    die "could not download $micromamba_url; install micromamba, or set ROAM_MICROMAMBA_URL"
  fi
  read -r expected _ <"$target.sha256" || true
  read -r actual _ < <(sha256sum <"$target.part")
  if [[ $actual != "$expected" ]]; then
    rm -f "$target.part"
    die "the download from $micromamba_url does not match its published checksum"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Prints the path of a program that can create conda environments.
find_installer() {
  local name fetched=$roam_cache/bin/micromamba
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    if type -P "$name"; then return; fi
  done
  [[ -x $fetched ]] || fetch_micromamba "$fetched"
  printf '%s\n' "$fetched"
}

# The three installers read environment files differently, so they get the pins as arguments.
create_environment() {
  local file=$1 prefix=$2 installer marker pin pins=()
  while read -r marker pin _; do
    if [[ $marker == - ]]; then pins+=("$pin"); fi
  done <"$file"
  installer=$(find_installer) || exit
  say "installing the dependencies of ${file##*/} into $prefix (once)"
  rm -rf "$prefix"
  if [[ ${installer##*/} == micromamba ]]; then
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$roam_cache/mamba}
  fi
  "$installer" create --yes --quiet --override-channels --channel conda-forge \
    --prefix "$prefix" "${pins[@]}" >&2 || die "${installer##*/} could not install ${file##*/}"
  touch "$prefix/.complete"
}

# Prints the prefix of the environment that a file describes, installing it first if need be.
# The prefix is named after the file's content, so changed pins give a new environment.
environment_prefix() {
  local file=$1 digest prefix
  read -r digest _ < <(sha256sum <"$file")
  prefix=$roam_cache/envs/$(basename "$file" .yml)-${digest:0:10}
  mkdir -p "$roam_cache/envs" || die "cannot write to $roam_cache; set ROAM_CACHE"
  (
    flock 9
    [[ -e $prefix/.complete ]] || create_environment "$file" "$prefix"
  ) 9>"$prefix.lock" || exit
  printf '%s\n' "$prefix"
}
