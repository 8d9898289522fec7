#!/usr/bin/env python3
"""Runs the commands on pages of the manual, and compares what they print with what the page shows.

Only blocks fenced as `console` run. In them, `$ ` starts a command, which goes on while its lines
end in a backslash, and must succeed. The lines that follow must be among what it prints, in their
order. Spacing does not count, and `...` stands for any text. Floats differ between processors, so
a number may be off by 2%, or by 2 in its last digit. A command that shows nothing may print
anything, and one whose first shown line starts with `isonn: ` must fail.

Each page runs in an empty folder, with links to the project's files and with `isonn` on the PATH.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
NUMBER = r"-?\d+(?:\.\d+)?"
SLACK = 0.02
TIME_LIMIT = 600


def commands_of(page):
    """Each command, with the lines that are shown after it."""
    for block in re.findall(r"^```console\n(.*?)^```$", page, re.M | re.S):
        before, *entries = re.split(r"^\$ ", block, flags=re.M)
        if before:
            raise ValueError(f"a console block does not start with a command: {before}")
        for entry in entries:
            command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
            yield command, [line for line in shown.splitlines() if line.strip()]


def is_near(printed, shown):
    last_digit = 10.0 ** -len(shown.partition(".")[2])
    return abs(float(printed) - float(shown)) <= max(SLACK * abs(float(shown)), 2.5 * last_digit)


def matches(printed, shown):
    # The digits in a name, such as int8, are text.
    parts = re.split(rf"(\.\.\.|(?<![\w.]){NUMBER})", " ".join(shown.split()))
    numbers = [part for part in parts[1::2] if part != "..."]
    pattern = "".join(
        re.escape(part) if index % 2 == 0 else ".*" if part == "..." else f"({NUMBER})"
        for index, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, " ".join(printed.split()))
    return bool(found) and all(map(is_near, found.groups(), numbers))


def find_fault(command, shown, folder, environment):
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIME_LIMIT,
    )
    must_fail = bool(shown) and shown[0].startswith("isonn: ")
    if result.returncode not in ((1, 2) if must_fail else (0,)):
        return f"exited with {result.returncode}:\n{result.stdout}"
    printed = iter(result.stdout.splitlines())
    for line in shown:
        if line.strip() != "..." and not any(matches(own, line) for own in printed):
            return f"did not print\n{line}\nbut\n{result.stdout}"
    return None


def run_page(page, isonn):
    """Stops at the first fault, since later commands build on earlier ones."""
    commands = list(commands_of(page.read_text()))
    if not commands:
        return f"{page}: has no console block"
    environment = os.environ | {"PATH": f"{isonn.parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        for entry in PROJECT.iterdir():
            if not entry.name.startswith(("build", "tutorial")):
                (Path(folder) / entry.name).symlink_to(entry)
        for command, shown in commands:
            if fault := find_fault(command, shown, folder, environment):
                return f"{page}: `{command}` {fault}"
    print(f"{page}: {len(commands)} commands print what it shows")
    return None


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="+", type=Path)
    isonn = os.environ.get("ISONN") or PROJECT / "build/cli/isonn"
    parser.add_argument("--isonn", type=Path, default=isonn, help="default: $ISONN, or build's")
    options = parser.parse_args()
    faults = [fault for page in options.pages if (fault := run_page(page, options.isonn.resolve()))]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
