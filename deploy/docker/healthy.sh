#!/usr/bin/env bash
# healthy.sh [PORT]: succeeds if this container's role serves its metrics. That holds for every
# role, with or without a token or TLS, and needs no HTTP client in the image.
set -euo pipefail
exec 3<>"/dev/tcp/127.0.0.1/${1:-9464}"
printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
# Reading to the end spares the server a broken connection.
[[ $(cat <&3) == *roam_build_info* ]]
