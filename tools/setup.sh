#!/usr/bin/env bash
# Installs what a Debian or Ubuntu machine lacks to build xenos-vk and run it without a GPU:
# a linker, the Vulkan loader and lavapipe. Any arguments are further packages to install.
set -euo pipefail

if ! command -v cargo >/dev/null; then
    echo "Rust is not installed: get it from https://rustup.rs" >&2
    exit 2
fi
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing was installed." \
        "xenos-vk needs the Vulkan loader and a Vulkan 1.3 driver." >&2
    exit 0
fi

missing=()
for package in gcc libc6-dev libvulkan1 mesa-vulkan-drivers spirv-tools "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -x installed >/dev/null; then
        missing+=("$package")
    fi
done
if ((${#missing[@]} == 0)); then
    exit 0
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
