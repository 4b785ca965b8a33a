#!/usr/bin/env bash
# Builds xenos-replay for 64-bit ARM Linux, and runs the core cases under qemu, on Debian 13's lavapipe
# for that processor. It is slow, so CI leaves it out. Any arguments replace `--filter core/`.
#
# The Rust on PATH needs the target: rustup target add aarch64-unknown-linux-gnu
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
root=${XENOS_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/xenos-vk}/arm64
[[ -e $root/complete ]] || tools/unpack-debian.sh "$root" trixie arm64 libvulkan1 mesa-vulkan-drivers
# The package that makes this link is not unpacked.
[[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
if (($# == 0)); then
    set -- --filter core/
fi

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu cortex-a72 -L $root"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/arm
VK_DRIVER_FILES=$(echo "$root"/usr/share/vulkan/icd.d/lvp_icd*.json) VK_LOADER_LAYERS_DISABLE='~implicit~' \
    cargo run --locked --package xenos-replay --target aarch64-unknown-linux-gnu -- \
    test cases/corpus --deny-warnings --jobs "$(nproc)" "$@"
