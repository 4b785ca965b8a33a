#!/usr/bin/env bash
# Builds xenos-replay.exe and xenos.dll on Linux, and runs them under Wine on this machine's Vulkan.
#
#   check-windows.sh [PART...]   the default is every part but `commands`
#
#   cases      the core cases against their pictures
#   paths      a trace, a picture, a texture pack and a pipeline store under names that are not ASCII
#   host       the C example host, whose write watch is a vectored exception handler
#   window     a window, with a frame limit
#   commands   the tests of every command, which take minutes
#
# Rust needs the target x86_64-pc-windows-msvc: from rustup, or in the folder XENOS_WINDOWS_SYSROOT.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/tools/setup.sh" gcc-mingw-w64-x86-64-win32 imagemagick wine64 xauth xdotool xvfb
# Wine needs a display even for Vulkan without a window.
# shellcheck source=tools/window-checks.sh
source "$root/tools/window-checks.sh"
cd "$root"

target=x86_64-pc-windows-msvc
built=$(realpath -m "${CARGO_TARGET_DIR:-target}/$target/debug")
work=$(realpath -m "${CARGO_TARGET_DIR:-target}/wine")
wine=/usr/lib/wine/wine64
cc=(x86_64-w64-mingw32-gcc -std=c11 -O2 -Wall -Wextra -Werror -pedantic)
# Unoptimized dependencies build in less than half the time, and the driver does most of the work.
build=(--locked --target "$target" --config 'profile.dev.package."*".opt-level=0'
    --config profile.dev.debug=false -p xenos-replay -p xenos-capi)

export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export LC_ALL=C.UTF-8 XENOS_WINDOWS_LIBRARIES=$work/libraries
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=$wine

prepare_linker() {
    local library name
    mkdir -p "$XENOS_WINDOWS_LIBRARIES"
    for library in /usr/x86_64-w64-mingw32/lib/lib*.a; do
        name=${library##*/lib}
        [[ -e $XENOS_WINDOWS_LIBRARIES/${name%.a}.lib ]] || ln -s "$library" "$XENOS_WINDOWS_LIBRARIES/${name%.a}.lib"
    done
    ln -sf /usr/x86_64-w64-mingw32/lib/libucrt.a "$XENOS_WINDOWS_LIBRARIES/msvcrt.lib"
    "${cc[@]}" -c tools/windows/runtime.c -o "$XENOS_WINDOWS_LIBRARIES/runtime.o"

    XENOS_LLD=$(rustc --print target-libdir)/../bin/rust-lld
    local flags=(-Clinker-flavor=lld-link "-Clinker=$PWD/tools/windows/link.sh")
    flags+=(${XENOS_WINDOWS_SYSROOT:+"--sysroot=$XENOS_WINDOWS_SYSROOT"})
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}")
    export XENOS_LLD CARGO_ENCODED_RUSTFLAGS
}

prepare_wine() {
    "${cc[@]}" -shared tools/windows/bcryptprimitives.c -o "$XENOS_WINDOWS_LIBRARIES/bcryptprimitives.dll"
    export WINEPATH="$XENOS_WINDOWS_LIBRARIES;$built"
    rm -rf "$work/files"
    mkdir "$work/files"
    cd "$work/files"
}

replay() {
    "$wine" "$built/xenos-replay.exe" "$@"
}

part_cases() {
    replay test "$root/cases/corpus/core" --deny-warnings --jobs "$(nproc)" --out failures
}

part_paths() {
    local folder='žluťoučký 日本語 🎮' run
    mkdir "$folder"
    cp "$root"/cases/corpus/texture/samplers.xtr.zst "$folder/куб.xtr.zst"
    replay textures "$folder/куб.xtr.zst" -o "$folder/päck" --format dds >/dev/null
    replay textures "$folder/куб.xtr.zst" --check-pack "$folder/päck" | grep "^ok" >/dev/null
    for run in first second; do
        replay render "$folder/куб.xtr.zst" -o "$folder/$run-é.png" --set "texture_pack=$folder/päck" \
            --cache-dir "$folder/caché" 2>warnings
        diff /dev/null warnings
        # The second run finds every pipeline in the store, and so adds nothing to it.
        cat "$folder"/caché/*/pipelines.xvks >"$run.store"
    done
    cmp "$folder"/{first,second}-é.png
    cmp {first,second}.store
    test -s first.store
}

part_host() {
    "${cc[@]}" -I "$root/recorder/capi/include" "$root/recorder/capi/examples/host.c" "$built/xenos.dll" -lws2_32 -o host.exe
    "$wine" host.exe
}

titled() {
    window=$(xdotool search --onlyvisible --name "^triangle\\.xtr\\.zst: $1\$")
}

shows() {
    import -window "$window" window.png && compare -metric AE window.png "$1" null: 2>/dev/null
}

part_window() {
    local trace=$root/cases/corpus/core/triangle.xtr.zst window
    replay render "$trace" -o expected.png --size 1280x720
    "$wine" "$built/xenos-replay.exe" play "$trace" --set frame_limit=30 &
    program=$!
    eventually "the window plays" titled 'frame 0, [0-9.]+ fps'
    eventually "it shows the picture" shows expected.png
    xdotool windowfocus --sync "$window" key q
    wait "$program"
}

part_commands() {
    (cd "$root" && cargo test "${build[@]}" --test cli)
}

prepare_linker
cargo build "${build[@]}"
prepare_wine
# This ends the Wine of this folder, and no other.
trap '/usr/lib/wine/wineserver64 --kill || true' EXIT
if (($# == 0)); then
    set -- cases paths host window
fi
for part in "$@"; do
    echo "== $part"
    "part_$part"
done
