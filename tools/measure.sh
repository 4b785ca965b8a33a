#!/usr/bin/env bash
# Gives the figures of docs/performance.md. It is slow, so CI leaves it out.
#
# Usage: tools/measure.sh CORPUS [PART...]     Parts: draws profile memos stalls memory growth
# The part `profile` needs Linux's perf.
# XENOS_REPLAY names the program (default: a release build of this checkout).
# XENOS_PEER names a baseline to alternate with: `$XENOS_PEER NAME` must print ns_per_draw=N.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if (($# == 0)); then
    echo "Usage: $0 CORPUS [draws|profile|memos|stalls|memory|growth]..." >&2
    exit 2
fi
traces=$1/bench
race=$traces/race.xtr.zst
parts=("${@:2}")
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

rounds=11

cost() {
    "$XENOS_REPLAY" bench "$@" --json | jq --compact-output .ns_per_draw
}

peer_cost() {
    if [[ -n ${XENOS_PEER:-} ]]; then
        "$XENOS_PEER" "$1" | sed -En 's/.*ns_per_draw=([0-9]+).*/{"peer": \1}/p'
    fi
}

# medians: of each key of the JSON objects on standard input.
medians() {
    jq --slurp --compact-output '[.[] | to_entries[]] | group_by(.key)
        | map({(.[0].key): (map(.value) | sort | .[length / 2 | floor])}) | add'
}

part_draws() {
    local name round
    for name in race constants textures pipelines; do
        echo -n "$name "
        for ((round = 0; round < rounds; round++)); do
            cost "$traces/$name.xtr.zst"
            peer_cost "$name"
        done | medians
    done
}

# What --csv costs is below the noise of a timing, so it is read from the samples of each thread.
part_profile() {
    local threads=xenos-decoder,xenos-recorder,xenos-submitter
    local record=(perf record --quiet --freq 10000 --event cpu-clock --output "$work/perf.data")
    local report=(perf report --quiet --stdio --input "$work/perf.data")
    "${record[@]}" "$XENOS_REPLAY" bench "$race" --repeat 40
    "${report[@]}" --comms "$threads" --percentage relative --sort comm,dso
    "${report[@]}" --comms "$threads" --percentage relative --sort comm,symbol --percent-limit 0.5
    "${report[@]}" --show-nr-samples --sort comm
    echo "with --csv"
    "${record[@]}" "$XENOS_REPLAY" bench "$race" --repeat 40 --csv "$work/cost.csv"
    "${report[@]}" --show-nr-samples --sort comm
}

part_memos() {
    local name
    "$XENOS_REPLAY" bench "$race" --repeat 1 --csv "$work/hits.csv" >/dev/null
    for name in $(head -1 "$work/hits.csv" | grep -oP 'memo_\K[a-z_]+(?=_hits)'); do
        mlr --icsv --oxtab --ofmt %.0f stats1 -a mean -f "memo_${name}_hits,memo_${name}_misses" "$work/hits.csv"
        flip "skip=memo:$name"
    done
    echo "all memos"
    flip memo=off
}

# flip SETTING: what it adds to the recorder's time, in one run.
flip() {
    "$XENOS_REPLAY" bench "$race" --repeat 30 --flip "$1" --flip-every 6 --csv "$work/flip.csv" >/dev/null
    "$XENOS_REPLAY" ab "$work/flip.csv" | grep ^recorder_cpu
}

# Mesa's own disk cache would hide what a cold start costs.
part_stalls() {
    local start
    for start in cold warm; do
        echo "$start"
        MESA_SHADER_CACHE_DISABLE=true "$XENOS_REPLAY" render "$race" --cache-dir "$work/store" \
            --csv "$work/start.csv" -o "$work/start.png"
        mlr --icsv --opprint cut -o -f frame,frame_ns,gpu_ns,pipelines_waited_for,pipeline_wait_ns "$work/start.csv"
    done
}

# Resident memory after each hundred frames, and at its peak.
part_memory() {
    local frames=100
    "$XENOS_REPLAY" bench "$race" --repeat 340 --csv "$work/long.csv" >/dev/null &
    while ((frames <= 1000)) && kill -0 $!; do
        sleep 1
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
