#!/bin/bash
# Fuzzes the targets by turns, in FOLDER, which keeps the build, the corpus and the findings.
# FOLDER/log.tsv gains a row for each turn. A turn goes on past a finding.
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
    { time "$FUZZER" "--target=$target" "-max_total_time=$2" -timeout=0 -max_len=20000 \
        -report_slow_units=100000 -print_funcs=0 -print_final_stats=1 "-artifact_prefix=findings/$target-" \
        "corpus/$target" "${seeds[@]}" >turn.log 2>&1 || status=$?; } 2>time.log
    read -r wall user system < <(tail -n 1 time.log)
    awk -v OFS='\t' -v ended="$(date -u +%FT%T)" -v target="$target" -v wall="$wall" \
        -v user="$user" -v sys="$system" -v found=$((status != 0)) \
        '/number_of_executed_units/ { runs = $2 }
         END { print ended, target, wall, user + sys, runs + 0, found }' turn.log >>log.tsv
    if ((status != 0)); then
        local input
        input=$(sed -n 's/.*Test unit written to //p' turn.log)
        grep -v '^#[0-9]' turn.log >"${input:-findings/$target-$(date +%s)}.log"
    fi
}

for target in "${targets[@]}"; do
    for ((end = SECONDS + seconds; SECONDS < end; )); do
        turn "$target" $((end - SECONDS))
    done
done
cat log.tsv
