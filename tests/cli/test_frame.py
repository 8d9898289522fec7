"""What all commands share: options, help, the man page, completion, and safe files."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import DEMO_MODEL, ISONN, PROJECT, identity, isonn, refusal, save_model


def commands():
    return re.findall(r"^  (\w+) ", isonn("--help").stdout, re.M)


def options_of(command):
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", isonn(command, "--help").stdout, re.M)


def tool(name, *arguments, **options):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *arguments], capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("benhc m", 'did you mean "bench"?'),
        ("--verison", 'did you mean "--version"?'),
        ("run m --lables x", "did you mean --labels?"),
        ("run m --output_dir=x", "did you mean --output-dir?"),
        ("run m --thread 2", "did you mean --threads?"),
        ("run m -threads 2", "did you mean --threads?"),
        ("run m --zebra", "unknown option --zebra\n"),
        ("run m --threads", "--threads needs a value"),
        ("run m --threads 0", "from 1 to 256"),
        ("run m --threads 1.5", "whole number"),
        ("run m --mean 1,x", "parted by commas"),
        ("run m --steps=1", "takes no value"),
        ("run m --fit squash", "stretch|letterbox|center"),
        ("info a b", 'unexpected argument "b"'),
        ("", "Usage:"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal(*arguments.split(), status=2)


def test_an_unknown_back_end_or_tier_is_bad_usage():
    assert "cpu" in refusal("bench", DEMO_MODEL, "--backend", "gpu", status=2)
    assert "portable" in refusal("bench", DEMO_MODEL, "--isa", "mmx", status=2)


def test_the_man_page_and_the_manual_cover_every_command():
    page = tool("groff", "-man", "-Tascii", "-ww", "-P-cbu", input=isonn("help", "--man").stdout)
    assert page.stderr == ""
    manual = (PROJECT / "docs/cli.md").read_text()
    for command in commands():
        options = options_of(command)
        assert len(set(options)) == len(options) > 1
        assert all(option in page.stdout for option in options)
        assert f"isonn {command}" in page.stdout and f"isonn {command}" in manual
    manual = re.sub(r"^\$ python3 .*", "", manual, flags=re.M)
    known = {option for command in commands() for option in options_of(command)}
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]+", manual)) <= known | {"--version"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [("pro", "profile"), ("run --lab", "--labels"), ("run --fit l", "letterbox")],
)
def test_completion(line, expected):
    script = isonn("help", "--completion", "bash").stdout
    words = f"COMP_WORDS=(isonn {line}); COMP_CWORD={len(line.split())}"
    assert tool(
        "bash", "-c", f"{script}{words}; _isonn; echo ${{COMPREPLY[@]}}"
    ).stdout.split() == [expected]
    tool("zsh", "-n", input=isonn("help", "--completion", "zsh").stdout)
    script = isonn("help", "--completion", "fish").stdout
    offered = tool("fish", "--no-config", "-c", f"{script}complete -C 'isonn {line}'").stdout
    assert offered.split()[0] == expected


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def earlier_outputs():
    Path("out").mkdir()
    for index in range(2):
        Path(f"out/output_{index}.npy").write_text("earlier")
    return contents("out")


def test_a_full_disk_leaves_earlier_files():
    nodes = [("ReduceSum", ["x"], "small"), ("Identity", ["x"], "large")]
    outputs = {"small": ("float32", [1]), "large": ("float32", [9000])}
    model = save_model(nodes, {"x": ("float32", [9000])}, outputs)
    np.save("x.npy", np.zeros(9000, np.float32))
    before = earlier_outputs()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    for folder in ["out", "new/deep"]:
        message = refusal("run", model, "x.npy", "-o", folder, preexec_fn=limit_files)
        assert f"{folder}/output_1.npy: File too large" in message
    assert contents("out") == before and not Path("new").exists()


def test_a_failing_step_leaves_earlier_files():
    ports = {"x": ("int32", [1])}, {"y": ("int32", [1])}
    model = save_model([("Div", ["x", "x"], "y")], *ports)
    np.save("x.npy", np.int32([[1], [1], [0]]))
    before = earlier_outputs()
    assert re.search("step 2: .*zero", refusal("run", model, "x.npy", "--steps", "-o", "out"))
    assert contents("out") == before


def test_ctrl_c_on_long_work_with_its_progress_bar():
    steps = 10**9
    np.lib.format.open_memmap("x.npy", "w+", np.int8, (steps, 1))  # a sparse file
    before = earlier_outputs()
    terminal, its_end = pty.openpty()
    command = [ISONN, "run", identity([1], "int8"), "x.npy", "--steps", "-o", "out"]
    with subprocess.Popen(command, stderr=its_end, preexec_fn=default_interrupt) as process:
        os.close(its_end)
        try:
            shown = os.read(terminal, 200).decode()
            assert len(list(Path("out").iterdir())) == 3
        finally:
            process.send_signal(signal.SIGINT)
    assert re.match(rf"\rrunning \[[# ]+\] \d+/{steps}", shown)
    assert process.returncode == -signal.SIGINT
    assert contents("out") == before


def default_interrupt():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_replaced_file_keeps_its_mode_and_its_link():
    Path("page.html").touch(0o600)
    Path("link.html").symlink_to("page.html")
    isonn("profile", DEMO_MODEL, "--runs", 1, "--html", "link.html")
    assert Path("link.html").is_symlink() and Path("page.html").stat().st_mode & 0o777 == 0o600
    assert Path("page.html").read_text().endswith("</html>\n")


def test_a_memory_limit_refuses_a_large_model():
    model = identity([1024, 1024])
    isonn("bench", model, "--memory-limit", 20, "--runs", 1)
    assert "the limit is 2097152 bytes" in refusal("bench", model, "--memory-limit", 2)


def test_a_timeout_stops_an_endless_loop():
    text = """<ir_version: 8, opset_import: ["": 17]>
        endless (float[1] x) => (float[1] y) {
            y = Loop("", "", x) <body = step (int64 i, bool on, float a) => (bool go, float b) {
                go = Identity(on)
                b = Neg(a)
            }>
        }"""
    onnx.save(onnx.parser.parse_model(text), "endless.onnx")
    np.save("x.npy", np.ones(1, np.float32))
    assert "timeout" in refusal("run", "endless.onnx", "x.npy", "--timeout", 0.01)
