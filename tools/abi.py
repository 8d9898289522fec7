#!/usr/bin/env python3
"""Holds the public headers to include/abi.txt, which programs built against a release rely on.

    tools/abi.py check [LIBRARY]    nothing changed or is unrecorded, and LIBRARY exports it all
    tools/abi.py record             adds what is new, unless something else has changed

Only a struct that has a `struct_size` may grow, and only at its end. Layouts are those of
64-bit Linux. It needs clang. To change what no release has yet had, delete its lines and record.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parents[1] / "include"
LIST = INCLUDE / "abi.txt"
HEADERS = sorted((INCLUDE / "isonn").glob("*.h"))
SOURCE = "".join(f'#include "{header}"\n' for header in HEADERS)
CLANG = ["clang", "-x", "c", "-std=c11", "-I", str(INCLUDE), "-"]

# "function isonn_run" -> "isonn_status (isonn_execution *)", and the like.
Facts = dict[str, str]


def clang(source: str, *options: str) -> str:
    return subprocess.check_output([*CLANG, *options], input=source, text=True)


def declarations() -> Iterator[tuple[str, str, str]]:
    """Each fact's subject, the text of its value, and a C expression for the number after that."""
    for name in re.findall(r"^#define (ISONN_\w+) [-(\dU]", clang(SOURCE, "-E", "-dM"), re.M):
        yield f"constant {name}", "", name
    for node in json.loads(clang(SOURCE, "-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        name, kind = node.get("name", ""), node["kind"]
        if kind == "EnumDecl":
            yield from ((f"constant {item['name']}", "", item["name"]) for item in node["inner"])
        elif not name.startswith("isonn_"):
            continue
        elif kind in ("FunctionDecl", "TypedefDecl"):
            subject = "function" if kind == "FunctionDecl" else "type"
            yield f"{subject} {name}", node["type"]["qualType"], ""
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            yield from layout(f"{node['tagUsed']} {name}", node)


def layout(struct: str, node: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    yield struct, "size ", f"sizeof({struct})"
    for field in node["inner"]:
        if field["kind"] == "FieldDecl":
            name, text = field["name"], field["type"]["qualType"]
            yield f"{struct}.{name}", f"{text} at ", f"offsetof({struct}, {name})"


def read_headers() -> Facts:
    facts = list(declarations())
    prints = "".join(f'printf("%lld\\n", (long long)({number}));' for *_, number in facts if number)
    with tempfile.TemporaryDirectory() as folder:
        clang(f"{SOURCE}#include <stdio.h>\nint main(void) {{ {prints} }}", "-o", f"{folder}/a")
        numbers = iter(subprocess.check_output(f"{folder}/a", text=True).split())
    return {subject: text + (next(numbers) if number else "") for subject, text, number in facts}


def last_number(value: str) -> int:
    return int(value.split()[-1])


def find_breaks(recorded: Facts, current: Facts) -> Iterator[str]:
    def may_grow(struct: str) -> bool:
        return f"{struct}.struct_size" in recorded

    for subject, old in recorded.items():
        new = current.get(subject)
        if new is None:
            yield f"{subject} is gone"
        elif new != old and not (may_grow(subject) and last_number(new) > last_number(old)):
            yield f"{subject} was {old}, and is {new}"
    for subject in sorted(current.keys() - recorded.keys()):
        struct = subject.partition(".")[0]
        if struct in recorded and last_number(current[subject]) < last_number(recorded[struct]):
            yield f"{subject} is new, but lies within the struct as it was"


def compare_exports(library: str) -> Iterator[str]:
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in symbols.splitlines()}
    text = "".join(header.read_text() for header in HEADERS)
    declared = set(re.findall(r"^ISONN_API [^(]*?(\w+)\(", text, re.M))
    yield from (f"{name} is declared, but not exported" for name in sorted(declared - exported))
    yield from (f"{name} is exported, but not declared" for name in sorted(exported - declared))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("library", nargs="?")
    arguments = parser.parse_args()
    recorded = dict(line.split(": ", 1) for line in LIST.read_text().splitlines())
    current = read_headers()
    faults = list(find_breaks(recorded, current))
    if arguments.library:
        faults += compare_exports(arguments.library)
    if not faults and arguments.action == "record":
        LIST.write_text("".join(f"{subject}: {current[subject]}\n" for subject in sorted(current)))
    elif not faults and current != recorded:
        new = sorted(subject for subject, _ in current.items() - recorded.items())
        faults = [*(f"{subject} is new" for subject in new), "to add them: tools/abi.py record"]
    print("\n".join(faults) or f"{len(current)} facts hold")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
