#!/usr/bin/env bash
# Rewrites the tables of docs/operators.md. With --check, only shows how they are out of date.
set -euo pipefail
cd "$(dirname "$0")/../.."

manual=docs/operators.md
current=$(sed '/^<!-- Generated/q' "$manual" && echo && "${ISONN_BUILD:-build}/tests/operator_tables")
if [[ ${1-} != --check ]]; then
    echo "$current" >"$manual"
elif ! diff -u "$manual" - <<<"$current"; then
    echo "$manual is out of date: run $0" >&2
    exit 1
fi
