#!/usr/bin/env bash
# Unpack pure-Python packages of Debian's sid suite into a folder of Python modules.
#
# QIIME 2 2024.5 is on neither PyPI nor conda-forge. It is downloaded from this machine's own
# mirror with private apt state: no root, no change to the system.
#
# Usage: unpack-debian.sh FOLDER PACKAGE...
set -euo pipefail

folder=$1
shift
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
  awk '$2 ~ /^(bookworm|trixie|forky|stable|testing|sid|unstable)$/ && !seen++ { print $1 }')
[ -n "$mirror" ] || { echo "apt has no Debian mirror." >&2 && exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$folder" "$work"/{lists/partial,cache/archives/partial,parts,root}
keys=(/usr/share/keyrings/debian-archive-keyring.?[gp][gp]) # .gpg, or .pgp since Debian 13
echo "deb [signed-by=${keys[0]}] $mirror sid main" >"$work/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Acquire::Languages=none
  -o "APT::Sandbox::User=$(id -un)")
(cd "$work" && "${apt[@]}" update && "${apt[@]}" download "$@")
for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done
cp -a "$work"/root/usr/lib/python3/dist-packages/. "$folder"
