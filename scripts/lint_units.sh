# shellcheck shell=bash
# Finds what clang-tidy has to read. Sourced by lint.sh.

# lint_units COMPILE_COMMANDS: reads sources, relative to the current folder, and prints each unit
# that compiles any of them and then its object, a line each. Fails if a source is in no unit.
lint_units() {
  local -A covered=()
  local source unit object wanted code=0
  while IFS= read -r source; do covered[$PWD/$source]=no; done
  while IFS= read -r unit && IFS= read -r object; do
    wanted=
    # A unit is a source, or includes those of one folder.
    while IFS= read -r source; do
      if [[ -n ${covered[$source]:-} ]]; then covered[$source]=yes wanted=1; fi
    done < <(printf '%s\n' "$unit" && sed -n 's/^#include "\(.*\.cc\)"$/\1/p' "$unit")
    if [[ -n $wanted ]]; then printf '%s\n' "$unit" "$object"; fi
  done < <(jq --raw-output '.[] | .file, .output' "$1")
  for source in "${!covered[@]}"; do
    [[ ${covered[$source]} == no ]] || continue
    echo "lint: no target compiles ${source#"$PWD"/}, so clang-tidy cannot read it" >&2
    code=1
  done
  return "$code"
}
