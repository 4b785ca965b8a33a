#!/usr/bin/env bash
# Checks what a host builds on, and installs the Debian packages that this needs.
#
#   check-hosts.sh header             the C header is current, and compiles as C99 and as C++
#   check-hosts.sh write_header       makes it current
#   check-hosts.sh programs           lints, builds and runs the example hosts and the C tests
#   check-hosts.sh installed          installs the library, and runs the examples built against that
#   check-hosts.sh windows [SYSROOT]  `cargo check` for Windows, with rustup's target or this one
set -euo pipefail
cd "$(dirname "$0")/.."

capi=$PWD/recorder/capi
header=$capi/include/xenos.h
built=$(realpath -m "${CARGO_TARGET_DIR:-target}/debug")
strict=(-Wall -Wextra -Werror -pedantic)

generate_header() {
    tools/setup.sh cbindgen
    cbindgen --quiet --config "$capi/cbindgen.toml" "$capi/src/lib.rs"
}

write_header() {
    local text
    text=$(generate_header)
    echo "$text" >"$header"
}

header() {
    tools/setup.sh g++
    if ! generate_header | diff --unified --ignore-all-space "$header" -; then
        echo "xenos.h is stale: run tools/check-hosts.sh write_header" >&2
        exit 1
    fi
    cc -std=c99 "${strict[@]}" -fsyntax-only -x c "$header"
    c++ -std=c++11 "${strict[@]}" -fsyntax-only -x c++ "$header"
    tools/check-snippets.sh
}

programs() {
    tools/setup.sh cppcheck libx11-dev xauth xvfb
    cppcheck --quiet --error-exitcode=1 --enable=warning,style,performance,portability \
        --inline-suppr --std=c11 --std=c++20 --library=posix -I "$capi/include" "$capi"/{examples,rexglue,tests}
    cargo build --locked --workspace --lib --examples
    "$built/examples/host"

    rm -rf "$built/c-hosts"
    mkdir "$built/c-hosts"
    cd "$built/c-hosts"
    local compile=(cc -std=c11 -O2 "${strict[@]}" -pthread -I "$capi/include")
    # One links the shared library, and the other the static one.
    "${compile[@]}" "$capi/examples/host.c" -o host -L "$built" -lxenos -Wl,-rpath,"$built"
    ./host
    "${compile[@]}" "$capi/tests/watch.c" -o watch -L "$built" -lxenos -Wl,-rpath,"$built"
    ./watch
    "${compile[@]}" "$capi/tests/interface.c" -o interface "$built/libxenos.a" -lX11 -ldl -lm
    "${compile[@]}" "$capi/tests/display.c" -o display "$built/libxenos.a" -lX11 -ldl -lm
    for test in interface display; do
        xvfb-run --auto-servernum --server-args='-screen 0 640x480x24 -nolisten tcp -noreset' "./$test"
    done
}

installed() {
    tools/setup.sh cmake cmake-format make pkg-config g++ libimgui-dev libglfw3-dev libvulkan-dev \
        xauth xvfb xdotool imagemagick glslang-tools
    cmake-lint --line-width 100 --suppress-decorations -- "$capi"/CMakeLists.txt \
        "$capi"/{examples,examples/imgui,rexglue}/CMakeLists.txt
    local work=$built/installed flags
    rm -rf "$work"
    tools/install.sh "$work/first place" -DXENOS_PROFILE=dev -DXENOS_TARGET_DIR="$built/.." \
        -DCMAKE_INSTALL_LIBDIR=lib
    mv "$work/first place" "$work/prefix"

    cmake -S "$capi/examples" -B "$work/examples" -DCMAKE_PREFIX_PATH="$work/prefix" -DWITH_IMGUI=ON \
        -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
    cmake --build "$work/examples"
    readelf --dynamic "$work/examples/host" | grep -F '[libxenos.so.0]'
    "$work/examples/host"
    cmake -S "$capi/rexglue" -B "$work/rexglue" -DCMAKE_PREFIX_PATH="$work/prefix"
    cmake --build "$work/rexglue"
    "$work/rexglue/adapter_test"
    read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs xenos)
    cc -pthread "$capi/examples/host.c" -o "$work/host" "${flags[@]}"
    tools/check-imgui-host.sh "$work/examples/imgui/imgui_host" "$work/pictures"
}

windows() {
    # With --target, the flag leaves build scripts and macros on the compiler's own sysroot.
    if (($# > 0)); then
        export CARGO_ENCODED_RUSTFLAGS=--sysroot=$1
    fi
    cargo check --locked --workspace --target x86_64-pc-windows-msvc
}

case ${1:-} in
header | write_header | programs | installed | windows) "$@" ;;
*)
    echo "usage: $0 header | write_header | programs | installed | windows [SYSROOT]" >&2
    exit 2
    ;;
esac
