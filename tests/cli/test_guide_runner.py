"""The runner of the manual's commands notices a page that is wrong."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROJECT


@pytest.mark.parametrize(
    ("block", "passes"),
    [
        ("$ printf 'a  100.5\\nb\\nc d\\n'\na 100.0\n...\nc ...", True),
        ("$ echo a \\\n  b\na b\n$ isonn info absent\nisonn: absent: ...", True),
        ("$ echo a 104\na 100", False),
        ("$ echo int8\nint9", False),
        ("$ printf 'a\\nb\\n'\nb\na", False),
        ("$ false | cat", False),
        ("$ echo isonn: fine\nisonn: fine", False),
    ],
)
def test_verdicts(block, passes):
    Path("page.md").write_text(f"    false\n\n```console\n{block}\n```\n")
    command = [sys.executable, PROJECT / "tests/guides/run.py", "page.md"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == passes and "Traceback" not in result.stderr
