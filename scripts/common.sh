# Functions that the other scripts share.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
root=$(dirname "$scripts")

# Print the first of these interpreters that runs; a version manager's shim may not.
first_python() {
  local candidate
  for candidate in "$@"; do
    "$candidate" -c 'import sys; assert sys.version_info >= (3, 10); print(sys.executable)' \
      2>/dev/null && return
  done
  return 1
}

# new_venv FOLDER: an empty environment, of $PYTHON if that is set.
new_venv() {
  local python
  [ -n "${PYTHON:-}" ] || command -v python3 >/dev/null || "$scripts/apt-install.sh" python3-venv
  python=$(first_python "${PYTHON:-python3.11}" "${PYTHON:-python3}") || return
  "$python" -c 'import ensurepip' 2>/dev/null || "$scripts/apt-install.sh" python3-venv || return
  "$python" -m venv --clear "$1"
}

site_of() {
  "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

# install_once PREFIX NAME ARGUMENT...: `pip install`, unless nothing has changed since it last ran.
install_once() {
  local python=$1/bin/python stamp=$1/.q2-micronet-$2 state
  shift 2
  state=$({ echo "$root" "$@" && cat "$root"/{setup.py,pyproject.toml} "$scripts"/*.txt; } | cksum)
  if [ "$state" = "$(cat "$stamp" 2>/dev/null)" ] &&
    "$python" -I -c 'import q2_micronet' 2>/dev/null; then
    return
  fi
  echo "Installing with pip: $*"
  # QIIME 2's other plugins, and trained classifiers, depend on these exact versions.
  "$python" -m pip list --format=freeze |
    sed -nE '/^(numpy|pandas|numba|scipy|scikit-learn)==/p' >"$stamp.pins"
  "$python" -m pip install --quiet --constraint "$stamp.pins" "$@"
  echo "$state" >"$stamp"
}

# A test process that is killed can leave QIIME 2's cache locked, stalling every command for minutes.
use_private_tmp() {
  TMPDIR=$(mktemp -d)
  export TMPDIR
  trap 'chmod -R u+w "$TMPDIR"; rm -rf "$TMPDIR"' EXIT
}
