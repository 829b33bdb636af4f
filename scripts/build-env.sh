#!/usr/bin/env bash
# Build a virtual environment that holds the real QIIME 2 2024.5, q2-types and q2cli.
#
# They are not on PyPI. Debian's sid suite ships them as pure Python, so they are downloaded
# from this machine's own mirror with private apt state: no root, no change to the system.
#
# Usage: build-env.sh FOLDER [more requirements for pip]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
venv=$1
shift
python=${PYTHON:-$(command -v python3.11 >/dev/null && python3.11 -c '' 2>/dev/null &&
  echo python3.11 || echo python3)}

give_up() {
  cat >&2 <<MESSAGE
Cannot build a QIIME 2 environment here: $1.
Install QIIME 2 (https://library.qiime2.org/quickstart), activate it, and run make again.
MESSAGE
  exit 1
}

command -v apt-get >/dev/null || give_up "this is not a Debian machine"
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
  awk '$2 ~ /^(bookworm|trixie|stable|testing|sid)$/ && !seen++ { print $1 }')
[ -n "$mirror" ] || give_up "apt has no Debian mirror"
"$python" -c 'import ensurepip' 2>/dev/null || "$here/apt-install.sh" python3-venv ||
  give_up "Python's venv module is missing"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache/archives/partial,parts,root}
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" \
  >"$work/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Acquire::Languages=none
  -o "APT::Sandbox::User=$(id -un)")
(cd "$work" && "${apt[@]}" update &&
  "${apt[@]}" download qiime q2-types q2cli q2-taxa q2-feature-table q2templates) ||
  give_up "Debian's sid suite could not be read from $mirror"
for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done

"$python" -m venv --clear "$venv"
"$venv/bin/pip" install --quiet -r "$here/framework-requirements.txt" "$@"
site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -a "$work"/root/usr/lib/python3/dist-packages/. "$site"
cat >"$venv/bin/qiime" <<LAUNCHER
#!$(cd "$venv" && pwd)/bin/python
from q2cli.__main__ import qiime

if __name__ == "__main__":
    qiime()
LAUNCHER
chmod +x "$venv/bin/qiime"
