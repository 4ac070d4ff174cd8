#!/usr/bin/env bash
# Writes a random token to ROAM_TOKEN_FILE, unless it has one.
set -euo pipefail
[[ ! -s $ROAM_TOKEN_FILE ]] || exit 0
draft=$(mktemp "$ROAM_TOKEN_FILE.XXXXXX") # Only its owner can read it.
head --bytes 33 /dev/urandom | base64 >"$draft"
mv "$draft" "$ROAM_TOKEN_FILE"
echo "generated a token"
