#!/usr/bin/env bash
# Run by `./run lint`, which supplies the tools: lint_python.sh PYTHON_PREFIX CACHE_DIR
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$1/bin
cache=$2
settings=python/pyproject.toml

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

echo "ruff"
tracked '*.py' | xargs "$bin/ruff" check --quiet --no-cache --config "$settings"
tracked '*.py' | xargs "$bin/ruff" format --check --quiet --no-cache --config "$settings"
echo "mypy"
tracked '*.py' ':!python/tests' ':!tests' ':!python/hatch_build.py' |
  xargs "$bin/mypy" --no-error-summary --cache-dir "$cache" --config-file "$settings"
