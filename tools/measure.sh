#!/usr/bin/env bash
# Gives the figures of docs/performance.md. It is slow, so CI leaves it out.
#
# Usage: tools/measure.sh [PART...]     Parts: draws profile memos stalls memory growth
# The part `profile` needs Linux's perf.
# XENOS_REPLAY names the program (default: a release build of this checkout).
# XENOS_BASELINE names another build of it, which `draws` and `stalls` alternate with.
# XENOS_ROUNDS is the number of runs that `draws` takes the medians of (default: 11).
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

race=$root/cases/corpus/bench/race.xtr.zst
city=$root/cases/titles/bench/city.xtr.zst
parts=("$@")
if ((${#parts[@]} == 0)); then
    parts=(draws profile memos stalls memory growth)
fi
"$root/tools/setup.sh" jq miller
if [[ -z ${XENOS_REPLAY:-} ]]; then
    cargo build --manifest-path "$root/Cargo.toml" --locked --release -p xenos-replay
    XENOS_REPLAY=${CARGO_TARGET_DIR:-$root/target}/release/xenos-replay
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

on_radv=("$root/tools/with-driver.sh" radv "$XENOS_REPLAY")
export MESA_SHADER_CACHE_DISABLE=false

# cost DRIVER PROGRAM TRACE
cost() {
    "$root/tools/with-driver.sh" "$1" "$2" bench "$3" --repeat 12 --json | jq --compact-output .ns_per_draw
}

# medians: of each key of the JSON objects on standard input.
medians() {
    jq --slurp --compact-output '[.[] | to_entries[]] | group_by(.key)
        | map({(.[0].key): (map(.value) | sort | .[length / 2 | floor])}) | add'
}

part_draws() {
    local driver trace round
    for driver in radv nvk turnip; do
        for trace in "$city" "$race"; do
            echo -n "$driver $(basename "$trace" .xtr.zst) "
            for ((round = 0; round < ${XENOS_ROUNDS:-11}; round++)); do
                cost "$driver" "$XENOS_REPLAY" "$trace"
                if [[ -n ${XENOS_BASELINE:-} ]]; then
                    cost "$driver" "$XENOS_BASELINE" "$trace" | jq '{baseline: .total}'
                fi
            done | medians
        done
    done
}

part_profile() {
    local report=(perf report --quiet --stdio --input "$work/perf.data" --percentage relative
        --comms "xenos-decoder,xenos-recorder,xenos-submitter")
    perf record --quiet --freq 10000 --event cpu-clock --output "$work/perf.data" \
        "${on_radv[@]}" bench "$city" --repeat 200
    "${report[@]}" --sort comm,dso
    "${report[@]}" --sort comm,symbol --percent-limit 0.5
}

part_memos() {
    local name
    "${on_radv[@]}" bench "$city" --repeat 1 --csv "$work/hits.csv" >/dev/null
    for name in $(head -1 "$work/hits.csv" | grep -oP 'memo_\K[a-z_]+(?=_hits)'); do
        mlr --icsv --oxtab --ofmt %.0f stats1 -a mean -f "memo_${name}_hits,memo_${name}_misses" "$work/hits.csv"
        flip "skip=memo:$name"
    done
    echo "all memos"
    flip memo=off
}

# flip SETTING: what it adds to the recorder's time, in one run.
flip() {
    "${on_radv[@]}" bench "$city" --repeat 30 --flip "$1" --flip-every 6 --csv "$work/flip.csv" >/dev/null
    "$XENOS_REPLAY" ab "$work/flip.csv" | grep ^recorder_cpu
}

# Mesa's own disk cache would hide what a cold start costs.
part_stalls() {
    local program start store=0
    for program in "$XENOS_REPLAY" ${XENOS_BASELINE:+"$XENOS_BASELINE"}; do
        store=$((store + 1))
        for start in cold warm; do
            echo "$program, $start"
            MESA_SHADER_CACHE_DISABLE=true "$root/tools/with-driver.sh" radv "$program" render "$city" \
                --cache-dir "$work/store$store" --csv "$work/start.csv" -o "$work/start.png"
            mlr --icsv --opprint cut -o -f frame,frame_ns,pipelines_waited_for,pipeline_wait_ns "$work/start.csv"
        done
    done
}

# Resident memory after each hundred frames, and at its peak.
part_memory() {
    local frames=100
    "${on_radv[@]}" bench "$city" --repeat 400 --csv "$work/long.csv" >/dev/null &
    while ((frames <= 1000)) && kill -0 $!; do
        sleep 0.1
        if [[ -e $work/long.csv ]] && (($(wc -l <"$work/long.csv") > frames)); then
            echo "$frames frames: $(grep -E 'VmHWM|VmRSS' /proc/$!/status | xargs)"
            frames=$((frames + 100))
        fi
    done
    wait $!
}

part_growth() {
    cargo bench --manifest-path "$root/Cargo.toml" --locked -p xenos-recorder --bench recorder -- growth
}

for part in "${parts[@]}"; do
    echo "== $part"
    "part_$part"
done
