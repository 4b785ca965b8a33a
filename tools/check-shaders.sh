#!/usr/bin/env bash
# Counts the instructions that three drivers compile the shaders of tools/shader-counts to, beside
# the same programs in GLSL. It fails if a translation is more than 2% longer than counts.txt says.
# A new Mesa changes the counts too, so CI leaves this out.
#
# Usage: tools/check-shaders.sh [write]     `write` records the counts in place of checking them.
set -euo pipefail
cd "$(dirname "$0")/.."
shaders=tools/shader-counts

tools/setup.sh jq glslang-tools
cargo build --locked --quiet --workspace --bin xenos-replay --example shader_storage
built=${CARGO_TARGET_DIR:-target}/debug
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$built/examples/shader_storage" "$work/pair.xsh" "$shaders/skinned.vs" "$shaders/lit.ps"

# report DRIVER [ARGUMENT...]: the JSON of `shaders`. RADV would count its culling code too.
report() {
    RADV_DEBUG=nonggc tools/with-driver.sh "$1" "$built/xenos-replay" shaders "$work/pair.xsh" --json "${@:2}"
}

counts() {
    report "$@" | jq --raw-output '"\(.vertex.instructions | round) \(.pixel.instructions | round)"'
}

# glsl_counts DRIVER: with the GLSL in place of each translation, and bound as a native program would.
glsl_counts() {
    local native=(--set without=bindless_textures --set shader_constants=bound) folder=$work/$1
    local stage hash source
    report "$1" "${native[@]}" --set "shader_dump_folder=$folder" |
        jq --raw-output '.shaders[] | "\(.stage) \(.shader)"' |
        while read -r stage hash; do
            if [[ $stage == vertex ]]; then source=skinned.vert; else source=lit.frag; fi
            glslangValidator --quiet -V "$shaders/$source" -o "$folder/$hash"-*.spv
        done
    counts "$1" "${native[@]}" --set "shader_folder=$folder"
}

for driver in radv nvk turnip; do
    exact=$(counts "$driver")
    fast=$(counts "$driver" --set shader_math=fast)
    glsl=$(glsl_counts "$driver")
    printf '%s\n' "$driver exact $exact" "$driver fast $fast" "$driver glsl $glsl"
done >"$work/counts.txt"

if [[ ${1:-} == write ]]; then
    cp "$work/counts.txt" "$shaders/counts.txt"
fi
paste -d ' ' "$work/counts.txt" "$shaders/counts.txt" | awk '{
    longer = $2 != "glsl" && ($3 > 1.02 * $7 || $4 > 1.02 * $8)
    printf "%-7s%-6s vertex %4d (was %d)  pixel %4d (was %d)%s\n", $1, $2, $3, $7, $4, $8, longer ? "  LONGER" : ""
    failed += longer
} END { exit failed > 0 }'
