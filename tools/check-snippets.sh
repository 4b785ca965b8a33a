#!/usr/bin/env bash
# Compiles the C snippets of the embedding manual, in their order, as C and as C++.
# Its Rust snippets are doctests of xenos-recorder.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh g++
manual=docs/embedding.md
snippets=$(awk -v manual="$manual" '
    /^```$/ { inside = 0 }
    inside
    /^```c$/ { inside = 1; printf "#line %d \"%s\"\n", NR + 1, manual }' "$manual")
[[ -n $snippets ]]

flags=(-Wall -Wextra -Werror -pedantic -Wno-missing-field-initializers -Wno-unused-parameter
    -fsyntax-only -I recorder/capi/include)
cc -std=c99 -D_DEFAULT_SOURCE "${flags[@]}" -x c - <<<"$snippets"
c++ -std=c++11 "${flags[@]}" -x c++ - <<<"$snippets"
