#!/usr/bin/env bash
# unpack-debian.sh FOLDER SUITE ARCHITECTURE PACKAGE...: unpacks Debian packages, with all that they
# depend on, into a folder, and then creates FOLDER/complete. The machine's own packages stay as
# they are, and it needs no root.
#
# XENOS_DEBIAN_MIRROR names the mirror (default: the one that apt uses).
set -euo pipefail

if (($# < 4)); then
    echo "usage: unpack-debian.sh FOLDER SUITE ARCHITECTURE PACKAGE..." >&2
    exit 2
fi
folder=$1 suite=$2 architecture=$3
shift 3

own_mirror() {
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --no-release-info --format '$(REPO_URI)' | sed -n '\|/debian/$|p' | sed -n 1p
}

mirror=${XENOS_DEBIAN_MIRROR:-$(own_mirror)}
if [[ -z $mirror ]]; then
    echo "unpack-debian.sh: apt uses no Debian mirror; name one in XENOS_DEBIAN_MIRROR" >&2
    exit 2
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$folder" "$state"/{lists,archives}/partial
touch "$state/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"

# An apt that knows only this suite, and believes that nothing is installed.
separate_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- \
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" \
        -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)" \
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" "$@"
}

echo "Unpacking $* from Debian $suite into $folder"
separate_apt update
separate_apt install --download-only --no-install-recommends "$@"
for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
touch "$folder/complete"
