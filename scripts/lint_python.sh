#!/usr/bin/env bash
# Run by `./run lint`, which supplies the tools: lint_python.sh PYTHON_PREFIX CACHE_DIR
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1/bin/python
cache=$2
settings=python/pyproject.toml

tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

echo "ruff"
tracked '*.py' | xargs "$python" -m ruff check --quiet --no-cache --config "$settings"
tracked '*.py' | xargs "$python" -m ruff format --check --quiet --no-cache --config "$settings"
echo "mypy"
tracked '*.py' ':!python/tests' ':!tests' ':!python/hatch_build.py' |
  xargs "$python" -m mypy --no-error-summary --cache-dir "$cache" --config-file "$settings"
