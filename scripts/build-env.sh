#!/usr/bin/env bash
# Build a virtual environment that holds the real QIIME 2 2024.5, q2-types and q2cli.
#
# Usage: [PYTHON=interpreter] build-env.sh FOLDER
set -euo pipefail
source "$(dirname "$0")/common.sh"

give_up() {
  cat >&2 <<MESSAGE
Cannot build a QIIME 2 environment here: $1.
Install QIIME 2 (https://library.qiime2.org/quickstart), activate it, and run make again.
MESSAGE
  exit 1
}

command -v apt-get >/dev/null || give_up "this is not a Debian machine"
venv=$(realpath -ms "$1")
echo "Building $venv with QIIME 2 2024.5: a minute or two, once."
new_venv "$venv" || give_up "there is no Python 3.10 or later with its venv module"
site=$(site_of "$venv")
"$scripts/unpack-debian.sh" "$site" qiime q2-types q2cli q2-taxa q2-feature-table q2templates ||
  give_up "QIIME 2 could not be downloaded from Debian's sid suite"
if "$venv/bin/python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
  cp "$scripts/path_of_python_311.py" "$site/qiime2/core"
  base='from .path_of_python_311 import PathOfPython311 as _ConcretePath'
  sed -i "s/^_ConcretePath = type(pathlib.Path())$/$base/" "$site/qiime2/core/path.py"
fi
"$venv/bin/python" -m compileall -qq "$site"/{qiime2,q2*} || true # Only saves time.
"$venv/bin/python" -m pip install --quiet -r "$scripts/framework-requirements.txt"

# Written last, so that it marks a finished environment.
cat >"$venv/bin/qiime" <<LAUNCHER
#!$venv/bin/python
from q2cli.__main__ import qiime

if __name__ == "__main__":
    qiime()
LAUNCHER
chmod +x "$venv/bin/qiime"
