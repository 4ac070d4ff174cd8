#!/usr/bin/env bash
# Adds the images' user and folders. A new volume takes its owner from the folder that it covers.
set -euo pipefail
groupadd --gid 10001 roam
useradd --uid 10001 --gid roam --home-dir /tmp --no-create-home --no-log-init \
  --shell /usr/sbin/nologin roam
install --directory --owner roam --group roam /runs /secrets
install --directory /models
