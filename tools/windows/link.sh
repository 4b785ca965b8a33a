#!/usr/bin/env bash
# Links for x86_64-pc-windows-msvc without Microsoft's SDK: with Rust's own lld, and MinGW's start-up
# code and import libraries. check-windows.sh has rustc call it, and fills XENOS_WINDOWS_LIBRARIES.
set -euo pipefail
mingw=/usr/x86_64-w64-mingw32/lib

start=(/entry:mainCRTStartup /subsystem:console "$mingw/crt2.o")
for argument in "$@"; do
    if [[ $argument == /DLL ]]; then
        start=(/entry:DllMainCRTStartup "$mingw/dllcrt2.o")
    fi
done
exec "$XENOS_LLD" "$@" -lldmingw "${start[@]}" "/libpath:$XENOS_WINDOWS_LIBRARIES" \
    "$XENOS_WINDOWS_LIBRARIES/runtime.o" "$mingw"/lib{mingw32,mingwex,ucrt,vcruntime140_app}.a \
    "$(x86_64-w64-mingw32-gcc -print-libgcc-file-name)" \
    /alternatename:__image_base__=__ImageBase /alternatename:__chkstk=___chkstk_ms \
    '/alternatename:??_7type_info@@6B@=type_info_vftable'
