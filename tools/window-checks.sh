# shellcheck shell=bash
# What the checks of a real window share. The script that sources it runs on a virtual X display,
# and keeps in `program` the process that it has started.

if [[ -z ${XENOS_VIRTUAL_DISPLAY:-} ]]; then
    XENOS_VIRTUAL_DISPLAY=1 exec xvfb-run --auto-servernum \
        --server-args='-screen 0 1400x1000x24 -nolisten tcp -noreset' "$0" "$@"
fi

program=
trap '[[ -z $program ]] || kill "$program" 2>/dev/null' EXIT

# eventually WHAT COMMAND...: repeats the command until it succeeds.
eventually() {
    local what=$1 deadline=$((SECONDS + 120))
    shift
    until "$@"; do
        if ((SECONDS > deadline)) || ! kill -0 "$program" 2>/dev/null; then
            echo "FAILED: $what (the pictures are in $PWD)" >&2
            exit 1
        fi
        sleep 0.2
    done
    echo "ok: $what"
}
