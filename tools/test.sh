#!/usr/bin/env bash
# Installs what is missing and runs the tests. Any arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh
exec cargo test --locked --workspace "$@"
