#!/usr/bin/env bash
# Checks the committed tree as users get it, outside the checkout. It is slow, so CI leaves it out.
# The tool must render the demo when installed from Git and when built from the packages, and a new
# crate must build and run the README's example.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}

echo "== from Git"
cargo install --locked --debug --git "file://$root" --root installed xenos-replay
installed/bin/xenos-replay demo -o from-git.png --save-trace game.xtr

echo "== from the packages"
git clone --quiet "$root" clone
cargo package --manifest-path clone/Cargo.toml --locked --workspace --no-verify --target-dir packed
mkdir packages .cargo
for package in packed/package/*.crate; do
    tar -xzf "$package" -C packages
done
# The packages name each other by version, so this stands in for a registry that has them.
{
    echo "[patch.crates-io]"
    for folder in "$work"/packages/*; do
        name=$(basename "$folder")
        echo "${name%-*} = { path = \"$folder\" }"
    done
} >.cargo/config.toml
cargo install --debug --path packages/xenos-replay-* --root unpacked
unpacked/bin/xenos-replay demo -o from-packages.png
cmp from-git.png from-packages.png

echo "== the README's example"
cargo new --quiet --vcs none example
echo 'xenos-recorder = "*"' >>example/Cargo.toml
awk '/^```/ { inside = /rust/; next } inside' clone/README.md >example/src/main.rs
cargo run --manifest-path example/Cargo.toml
