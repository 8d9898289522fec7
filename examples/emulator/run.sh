#!/usr/bin/env bash
# Builds a folder that `isonn compile` wrote, and runs it under QEMU: on a Cortex-M4, or an M55 if
# it was compiled for one. It needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and
# qemu-system-arm.
set -euo pipefail
usage() {
    echo "usage: $0 [--main FILE.c] DIR INPUT..." >&2
    echo "DIR holds one compiled model. Each INPUT is an .npy of the tensor's type, or its bytes." >&2
    exit 2
}
here=$(cd "$(dirname "$0")" && pwd)
main=$here/main.c
if [ $# -ge 2 ] && [ "$1" = --main ]; then
    main=$(realpath "$2")
    shift 2
fi
[ $# -ge 1 ] || usage
code=$(realpath -e "$1")
shift
weights=("$code"/*_weights.c)
[ ${#weights[@]} -eq 1 ] && [ -f "${weights[0]}" ] || usage
name=$(basename "${weights[0]}" _weights.c)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
count=0
for input in "$@"; do
    cp -- "$input" "$work/input$((count++))"
done
cd "$work"
{
    echo "#include \"$name.h\""
    echo "#define MODEL(what) ${name}_##what"
    echo "#define MODEL_SIZE(what) ${name^^}_##what"
    echo "#define GIVEN_INPUTS $count"
    for kind in INPUT OUTPUT; do
        echo "#define EACH_$kind(DO) $(sed -n "s/^#define ${name^^}_$kind\([0-9]*\)_BYTES.*/DO(\1)/p" \
            "$code/$name.h" | xargs)"
    done
} >the-model.h

core=(-mcpu=cortex-m4 -mfpu=fpv4-sp-d16) machine=mps2-an386 memory=4M
if grep -q 'for the target cortex-m55\. \*/$' "$code/$name.h"; then
    core=(-mcpu=cortex-m55) machine=mps3-an547 memory=512K
fi
arm-none-eabi-gcc "${core[@]}" -mthumb -mfloat-abi=hard -O2 -ffunction-sections -fdata-sections \
    -I. -I"$code" -I"$here" -nostartfiles --specs=nano.specs \
    -Wl,--gc-sections,--defsym=flash_bytes=$memory,--defsym=ram_bytes=$memory -T "$here/board.ld" \
    "$main" "$here/board.c" "$code/$name.c" "${weights[0]}" -lm -o firmware.elf
qemu-system-arm -M $machine -display none -monitor none -serial none -nic none \
    -semihosting-config enable=on,target=native -icount shift=7,align=off,sleep=off \
    -kernel firmware.elf 2>&1 | sed '/warning: nic .* has no peer/d'
