#!/usr/bin/env bash
# Builds the C library, and installs it under a prefix with its header, a CMake package and a
# pkg-config file. It needs Cargo and CMake, and obeys DESTDIR.
#
# Usage: install.sh PREFIX [CMAKE_OPTION...]
set -euo pipefail

if [[ ${1:--} == -* ]]; then
    echo "usage: $0 PREFIX [CMAKE_OPTION...]" >&2
    exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
build=${CARGO_TARGET_DIR:-$root/target}/install

# Options of an earlier run must not stay in force.
rm -f "$build/CMakeCache.txt"
cmake -S "$root/recorder/capi" -B "$build" -DCMAKE_INSTALL_PREFIX:PATH="$1" "${@:2}"
cmake --build "$build"
cmake --install "$build"
