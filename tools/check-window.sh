#!/usr/bin/env bash
# Plays a trace on a virtual X display under validation, and checks the window against the trace's
# picture: before and after a resize, after a step, and in each present mode.
#
# Usage: check-window.sh XENOS_REPLAY [FOLDER]     The pictures are left in FOLDER.
# Needs Xvfb, xdotool, ImageMagick and the validation layer.
set -euo pipefail
# shellcheck source=tools/window-checks.sh
source "$(dirname "$0")/window-checks.sh"

replay=$(realpath "${1:?the path of xenos-replay}")
folder=${2:-target/window}
mkdir -p "$folder"
cd "$folder"
rm -f screenshot-1.png

# titled PATTERN: finds the window by its title.
titled() {
    window=$(xdotool search --name "^scene\\.xtr: $1\$")
}

# same PICTURE PICTURE [FUZZ]: whether they have one size, and no pixel differs by more than FUZZ.
same() {
    [[ -e $1 && $(identify -format %G "$1") == "$(identify -format %G "$2")" ]] &&
        compare -metric AE -fuzz "${3:-0}" "$1" "$2" null: 2>/dev/null
}

# shows NAME PICTURE [FUZZ]: saves the window as NAME.png, and compares it.
shows() {
    import -window "$window" "$1.png" && same "$1.png" "$2" "${3:-0}"
}

start() {
    "$replay" play scene.xtr --paused --validate "$@" &
    program=$!
    eventually "the window opens on frame 0 ($*)" titled 'frame 0, paused'
    xdotool windowfocus --sync "$window"
}

quit() {
    xdotool key q
    wait "$program"
    program=
    echo "ok: it quits, and validation was silent"
}

"$replay" demo --frames 2 --save-trace scene.xtr -o frame-1.png
"$replay" render scene.xtr --frame 0 -o frame-0.png
convert frame-0.png -background black -gravity center -extent 1280x900 tall.png
# Halving with a bilinear filter is the mean of four pixels.
convert frame-0.png -scale 50% -background black -gravity center -extent 900x360 wide.png

start --set present_mode=fifo
eventually "it shows the frame" shows first frame-0.png
xdotool windowsize "$window" 1280 900
eventually "a taller window has bars above and below" shows taller tall.png
xdotool windowsize "$window" 900 360
eventually "a wider window has bars at the sides" shows wider wide.png 1%
xdotool windowsize "$window" 1280 720 key Right
eventually "Right steps to frame 1" titled 'frame 1, paused'
eventually "it shows that frame" shows stepped frame-1.png
xdotool key s
eventually "S saves it" same screenshot-1.png frame-1.png
xdotool key space
eventually "Space plays, with the rate in the title" titled 'frame [01], [0-9.]+ fps'
xdotool windowsize "$window" 700 500 sleep 0.5 windowunmap --sync "$window" sleep 0.5 \
    windowmap --sync "$window" windowfocus --sync "$window"
quit

for mode in mailbox immediate; do
    start --set present_mode="$mode" --set present_filter=nearest
    xdotool windowsize "$window" 1280 900
    eventually "$mode shows the frame" shows "$mode" tall.png
    quit
done

"$replay" render scene.xtr --frame 0 --size 1400x900 --set present_filter=fsr -o enlarged.png
start --set present_filter=fsr --set threads=off
xdotool windowsize "$window" 1400 900
eventually "fsr shows what render --size saves" shows fsr enlarged.png
quit
