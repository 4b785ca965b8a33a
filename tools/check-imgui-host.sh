#!/usr/bin/env bash
# Works the Dear ImGui example on a virtual X display under validation, and checks its window: before
# a guest, with one, resized, and with a second.
#
# Usage: check-imgui-host.sh IMGUI_HOST [FOLDER]     The pictures are left in FOLDER.
# Needs Xvfb, xdotool, ImageMagick and the validation layer.
set -euo pipefail
# shellcheck source=tools/window-checks.sh
source "$(dirname "$0")/window-checks.sh"

host=$(realpath "${1:?the path of imgui_host}")
mkdir -p "${2:-target/imgui}"
cd "${2:-target/imgui}"

black=000000 sky=204080 ground=306030 title_bar=294A7A pointed_at=4296FA pressed=0F87FA

opened() {
    window=$(xdotool search --onlyvisible --name '^xenos-vk and Dear ImGui$')
}

# shows NAME X,Y=COLOR...: saves the window as NAME.png, and looks at some pixels.
shows() {
    local pixel
    import -window "$window" -depth 8 "$1.png" || return
    for pixel in "${@:2}"; do
        [[ $(convert "$1.png" -format "%[hex:p{${pixel%=*}}]" info:) == "${pixel#*=}" ]] || return
    done
}

# click WHAT X Y: Dear ImGui samples the mouse once a frame, so each step waits for the button's colour.
click() {
    xdotool mousemove --window "$window" "$2" "$3" mousedown 1
    eventually "$1 is pressed" shows clicked "$2,$3=$pressed"
    xdotool mouseup 1
    eventually "$1 is let go" shows clicked "$2,$3=$pointed_at"
}

# The layer prints its messages, those about objects that outlive the device included.
XENOS_VALIDATE=1 VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true VK_KHRONOS_VALIDATION_REPORT_FLAGS=error,warn \
    "$host" >validation.txt &
program=$!
eventually "the window opens" opened
xdotool windowfocus --sync "$window"
eventually "the menu shows before there is a guest" shows before 200,30=$title_bar 950,10=$black
click Start 35 55
eventually "a 960x720 frame fills a 16:9 window" shows wide 200,30=$title_bar 2,2=$sky 957,537=$ground
xdotool windowsize "$window" 1280 900
eventually "a taller window has bars" shows taller 640,88=$black 640,92=$sky 2,808=$ground 2,812=$black
click 4:3 100 88
eventually "4:3 is chosen in the menu" shows narrow 38,897=$black 42,897=$ground
click Stop 35 55
click auto 35 88
click Start 35 55
eventually "a second guest runs in the same window" shows second 640,88=$black 2,808=$ground
xdotool key Escape
wait "$program"
program=
if [[ -s validation.txt ]]; then
    cat validation.txt >&2
    exit 1
fi
echo "ok: it quits, and validation was silent"
