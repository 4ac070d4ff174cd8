# shellcheck shell=bash
# Finds promtool, which conda-forge's Prometheus lacks. Sourced by `run`, after environment.sh.
# shellcheck disable=SC2154 # That sets roam_cache.

# Unpacks it from the distribution's package. Package lists of its own spare it the need for root.
fetch_promtool() (
  target=$1
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" && mkdir -p lists/partial cache || exit
  apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache")
  say "unpacking promtool into ${target%/*} (once)"
  # Newer releases give it a package of its own.
  if ! { "${apt[@]}" update && { "${apt[@]}" download promtool ||
    "${apt[@]}" download prometheus; }; } >log 2>&1; then
    cat log >&2
    exit 1
  fi
  dpkg-deb --extract ./*.deb files && mkdir -p "${target%/*}" &&
    cp files/usr/bin/promtool "$target.$$" && mv "$target.$$" "$target"
)

# Prints the path of promtool, or fails if it cannot be had.
find_promtool() {
  local fetched=$roam_cache/bin/promtool
  if type -P promtool; then return; fi
  [[ -x $fetched ]] || { type -P apt-get >/dev/null && fetch_promtool "$fetched"; } || return
  printf '%s\n' "$fetched"
}
