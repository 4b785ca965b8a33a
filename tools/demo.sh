#!/usr/bin/env bash
# Installs what is missing, builds xenos-replay and renders its demo to demo.png.
# Any arguments replace `-o demo.png`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/tools/setup.sh"
if (($# == 0)); then
    set -- -o demo.png
fi
exec cargo run --manifest-path "$root/Cargo.toml" --locked --release -p xenos-replay -- demo "$@"
