#!/usr/bin/env bash
# Builds the keyword spotter for a Cortex-M4, and runs it under QEMU on a sound.
# It needs isonn (or $ISONN), and Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi,
# qemu-system-arm and sox.
set -euo pipefail
if [ $# -ne 2 ]; then
    echo "usage: $0 MODEL SOUND    (MODEL is MLPerf Tiny's kws_ref_model.tflite)" >&2
    exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${ISONN:-isonn}" compile "$1" --target cortex-m4 --name kws --features mfcc -o "$work" |
    tail -n 2
# The model was trained on clips whose loudest sample is at full scale.
sox --no-dither --norm "$2" -t raw -r 16000 -c 1 -e signed -b 16 -L "$work/sound.pcm"

"$here/../emulator/run.sh" --main "$here/main.c" "$work" "$work/sound.pcm"
