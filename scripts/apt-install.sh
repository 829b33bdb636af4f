#!/usr/bin/env bash
# Install Debian packages if this user may; otherwise say what to ask an administrator for.
set -euo pipefail

run=(env DEBIAN_FRONTEND=noninteractive)
if [ "$(id -u)" != 0 ]; then
  sudo -n true 2>/dev/null || {
    echo "Missing system packages. Run: sudo apt-get install $*" >&2
    exit 1
  }
  run=(sudo "${run[@]}")
fi
"${run[@]}" apt-get -qq update
"${run[@]}" apt-get -qq install -y --no-install-recommends "$@" >/dev/null
