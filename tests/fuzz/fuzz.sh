#!/bin/bash
# Fuzzes the targets by turns, in FOLDER, which keeps the build, the corpus and the findings.
# Each has turns until FOLDER/log.tsv shows SECONDS of processor time for it, so a later call goes on
# where this one stopped. A finding ends a turn, and makes the exit status 1.
#   tests/fuzz/fuzz.sh FOLDER [SECONDS [TARGET...]]
# It needs clang, and for the seeds Python with numpy, flatbuffers, tensorflow-cpu and onnx.
# With FUZZER set to a built `fuzzer`, it builds nothing.
set -euo pipefail
project=$(realpath "$(dirname "$0")/../..")
mkdir -p "${1:?usage: fuzz.sh FOLDER [SECONDS [TARGET...]]}"
cd "$1"
seconds=${2:-1200}
targets=("${@:3}")
((${#targets[@]})) || targets=(tflite onnx npy manifest run)

if [[ -z ${FUZZER-} ]]; then
    cmake -S "$project" -B build -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER=clang \
        -DCMAKE_C_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link" -DISONN_TESTS=ON \
        -DISONN_SANITIZE=address,undefined
    cmake --build build --target fuzzer --parallel
    FUZZER=build/tests/fuzzer
fi
[[ -d seeds ]] || python3 "$project/tests/fuzz/seeds.py" seeds --count 2
[[ -f log.tsv ]] || printf 'ended\ttarget\twall_s\tcpu_s\texecutions\tfindings\n' >log.tsv
mkdir -p findings
export UBSAN_OPTIONS=print_stacktrace=1 TIMEFORMAT='%R %U %S'

turn() {
    local target=$1 seeds=("seeds/$1") status=0 wall user system
    [[ $target != run ]] || seeds=(seeds/tflite seeds/onnx)
    mkdir -p "corpus/$target"
    # The target times hangs itself, on the processor's clock.
    { time (ulimit -S -t "$2" && "$FUZZER" "--target=$target" -timeout=0 -max_len=20000 \
        -report_slow_units=100000 -print_funcs=0 -print_final_stats=1 -reload=0 \
        "-artifact_prefix=findings/$target-" "corpus/$target" "${seeds[@]}" >"$target.log" 2>&1) ||
        status=$?; } 2>"$target.time"
    read -r wall user system < <(tail -n 1 "$target.time")
    awk -v OFS='\t' -v ended="$(date -u +%FT%T)" -v target="$target" -v wall="$wall" \
        -v user="$user" -v sys="$system" -v found=$((status != 0)) \
        '/number_of_executed_units/ { runs = $2 }
         END { print ended, target, wall, user + sys, runs + 0, found }' "$target.log" >>log.tsv
    if ((status != 0)); then
        local input
        input=$(sed -n 's/.*Test unit written to //p' "$target.log")
        grep -v '^#[0-9]' "$target.log" >"${input:-findings/$target-$(date +%s)}.log"
    fi
}

seconds_left() {
    awk -v target="$1" -v left="$seconds" '$2 == target { left -= $4 } END { print int(left + 1) }' log.tsv
}

for target in "${targets[@]}"; do
    while left=$(seconds_left "$target") && ((left > 0)); do
        turn "$target" "$left"
    done
done
cat log.tsv
[[ -z $(ls findings) ]]
