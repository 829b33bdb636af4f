#!/usr/bin/env bash
# Run the numerical tests on the oldest supported stack, without QIIME 2.
set -euo pipefail
source "$(dirname "$0")/common.sh"
cd "$root"
venv=$root/.envs/oldest

if [ ! -e "$venv/.built" ]; then
  if found=$(first_python python3.10 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.10.*/bin/python); then
    PYTHON=$found new_venv "$venv"
  elif conda=$(command -v micromamba || command -v mamba || command -v conda); then
    rm -rf "$venv"
    "$conda" create --quiet --yes --prefix "$venv" --override-channels -c conda-forge python=3.10 pip
  else
    echo "Python 3.10 was not found. Put python3.10 on PATH, or install pyenv or micromamba." >&2
    exit 1
  fi
  touch "$venv/.built"
fi
install_once "$venv" test --editable . --requirement scripts/oldest-requirements.txt
"$venv/bin/python" -m pytest -n 2 -m "not slow" \
  tests/test_solvers*.py tests/test_parity*.py tests/test_files*.py
