#!/bin/bash
# Replays the fuzzers' seeds, seeded damage to them and past findings, and starves each seed of
# memory. It is meant for a build with sanitizers, by any compiler.
#   tests/fuzz/replay.sh BUILD SCRATCH
set -euo pipefail
here=$(dirname "$0")
replay=$1/tests/fuzz_replay starve=$1/tests/starve seeds=$2/seeds
# An abort lets the replay name the file.
export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1

python "$here/seeds.py" "$seeds"
"$replay" run "$here"/findings/*
"$starve" -b c "$here"/findings/*
"$starve" -b tflite "$here"/findings/*
"$replay" -s 3 -b 1 tflite "$seeds"/tflite/*
"$replay" -s 3 -b 1 onnx "$seeds"/onnx/*
"$replay" -s 20 -b 20 npy "$seeds"/npy/*
"$replay" -s 100 manifest "$seeds"/manifest/*
"$replay" -s 1 run "$seeds"/{tflite,onnx}/*
"$starve" -n "$seeds"/{tflite,onnx}/*
"$starve" -n -b c "$seeds"/tflite/*
"$starve" -n -b tflite "$seeds"/onnx/*
