#!/usr/bin/env bash
# Checks the statistics of `xenos-replay ab` on this machine. It is slow, so CI leaves it out.
# Of 20 comparisons of equal sides, at most 3 may find a difference in total CPU time; and
# every comparison of memo=on with memo=off must find one.
#
# Usage: tools/check-ab.sh TRACE [ARGUMENTS OF ab...]
# XENOS_REPLAY names the program (default: a release build of this checkout).
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

runs=20
most_false=3
if (($# == 0)); then
    echo "Usage: $0 TRACE [ARGUMENTS OF ab...]" >&2
    exit 2
fi
if [[ -z ${XENOS_REPLAY:-} ]]; then
    cargo build --manifest-path "$root/Cargo.toml" --locked --release -p xenos-replay
    XENOS_REPLAY=${CARGO_TARGET_DIR:-$root/target}/release/xenos-replay
fi

# count_found SETTING ARGUMENTS...: how many of the runs tell SETTING from memo=on.
count_found() {
    local setting=$1 found=0 row run
    shift
    for ((run = 1; run <= runs; run++)); do
        row=$("$XENOS_REPLAY" ab "$@" --a memo=on --b "$setting" | grep ^total_cpu) || return
        echo "$setting $run/$runs  $row" >&2
        if [[ $row != *"no difference found" ]]; then
            found=$((found + 1))
        fi
    done
    echo "$found"
}

false_found=$(count_found memo=on "$@")
true_found=$(count_found memo=off "$@")
echo "equal sides: a difference in $false_found of $runs (at most $most_false)"
echo "memo=off: a difference in $true_found of $runs (all)"
((false_found <= most_false && true_found == runs))
