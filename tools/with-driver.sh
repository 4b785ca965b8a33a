#!/usr/bin/env bash
# with-driver.sh DRIVER PROGRAM [ARGUMENT...]: runs a program on one of Mesa's hardware drivers,
# on a machine that need not have the hardware.
#
#   DRIVER           poses as by default
#   radv[:CHIP]      vangogh, the Steam Deck's GPU
#   nvk[:CHIPSET]    172, a GeForce RTX 30
#   turnip[:ADRENO]  740
#   asahi            an Apple M1
#
# Mesa's drm-shim stands in for the kernel, and executes nothing. Limits, formats, compilers, the
# recording of commands and the validation layer are real. Pictures are blank.
#
# The first run unpacks Mesa from Debian unstable into a folder, and installs nothing.
# XENOS_MESA names that folder; delete it to get a newer Mesa.
# XENOS_DEBIAN_MIRROR names the mirror (default: the one that apt uses).
set -euo pipefail

cache=${XENOS_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/xenos-vk}
mesa=${XENOS_MESA:-$cache/mesa}
libraries=$mesa/usr/lib/x86_64-linux-gnu

fail() {
    echo "with-driver.sh: $*" >&2
    exit 2
}

(($# >= 2)) || fail "usage: with-driver.sh radv|nvk|turnip|asahi[:MODEL] PROGRAM [ARGUMENT...]"
IFS=: read -r driver model <<<"$1"
case $driver in
radv) manifest=radeon kernel=amdgpu; export AMDGPU_GPU_ID=${model:-vangogh} ;;
nvk) manifest=nouveau kernel=nouveau; export NOUVEAU_CHIPSET=${model:-172} ;;
turnip) manifest=freedreno kernel=freedreno; export FD_GPU_ID=${model:-740} ;;
asahi) manifest=asahi kernel=asahi ;;
*) fail "there is no driver named '$driver'; there are radv, nvk, turnip and asahi" ;;
esac
program=$(type -P "$2") || fail "there is no program named '$2'"

if [[ ! -e $mesa/complete ]]; then
    "$(dirname "$0")/unpack-debian.sh" "$mesa" unstable amd64 \
        libvulkan1 mesa-drm-shim mesa-vulkan-drivers vulkan-validationlayers >&2
fi

unset LD_LIBRARY_PATH VK_ICD_FILENAMES
export VK_DRIVER_FILES=$mesa/usr/share/vulkan/icd.d/${manifest}_icd.json
export VK_LAYER_PATH=$mesa/usr/share/vulkan/explicit_layer.d
export VK_LOADER_LAYERS_DISABLE='~implicit~'
export DRIRC_CONFIGDIR=$mesa/usr/share/drirc.d
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$mesa}
# Otherwise a second run would not reach the compiler.
export MESA_SHADER_CACHE_DISABLE=${MESA_SHADER_CACHE_DISABLE:-true}
# These libraries need their own C library, and that needs its own loader.
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:/usr/lib/x86_64-linux-gnu" \
    --preload "$libraries/lib${kernel}_noop_drm_shim.so" "$program" "${@:3}"
