#!/usr/bin/env bash
# Lints xenos-emu-gpu for 64-bit ARM Linux, and runs its tests under qemu. They compare the decoder's
# NEON path with the portable one. Any arguments, such as a filter, go to the tests.
#
# It also checks that the libraries compile for Android and macOS.
#
# The Rust on PATH needs the targets:
#   rustup target add aarch64-unknown-linux-gnu aarch64-linux-android aarch64-apple-darwin
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
# It may be another Rust than that of the other builds, which would then be built again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/arm

crate=(--locked --package xenos-emu-gpu --lib --target aarch64-unknown-linux-gnu)
cargo clippy "${crate[@]}" -- -D warnings
cargo test "${crate[@]}" -- "$@"
cargo check --locked --package xenos-capi --target aarch64-linux-android --target aarch64-apple-darwin
