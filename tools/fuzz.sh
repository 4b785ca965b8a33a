#!/usr/bin/env bash
# Fuzzes everything that reads a stranger's bytes, under AddressSanitizer. It is slow, so CI leaves it out.
#
# Usage: tools/fuzz.sh [SECONDS [TARGET...]]     600 seconds for each of tools/fuzz/src/bin by default.
# Needs cargo-fuzz, g++ and a Vulkan driver. A finding is saved under tools/fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
    targets=(trace packets microcode save_state pipeline_store)
fi

corpus=tools/fuzz/corpus
mkdir -p "$corpus"/{trace,packets,microcode,save_state,pipeline_store}
cargo run --locked --quiet -p xenos-tools --example fuzz_seeds -- "$corpus"
cp emu-gpu/tests/data/*.xtr "$corpus/trace"
cp emu-gpu/tests/data/*.state "$corpus/save_state"
cp recorder/tests/samples/*.xvks "$corpus/pipeline_store"

# Sanitizers are not yet a stable option of the compiler.
export RUSTC_BOOTSTRAP=1
for target in "${targets[@]}"; do
    # The driver keeps memory until the process ends.
    ASAN_OPTIONS=detect_leaks=0 cargo fuzz run --fuzz-dir tools/fuzz --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 -detect_leaks=0 -print_final_stats=1
done
