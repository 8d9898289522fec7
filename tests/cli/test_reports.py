"""info, check, bench, profile, diff, eval and run --dump, against arithmetic."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import DEMO_MODEL, assert_same, identity, isonn, output_of, refusal, report, save_model

RANDOM = np.random.default_rng(0)
FIRST, SECOND = (RANDOM.standard_normal(shape, np.float32) for shape in [(6, 8), (8, 4)])
X = RANDOM.standard_normal((2, 6), np.float32)
AWKWARD = '../"</script>\\\u00e9'


def network(second=SECOND, path="model.onnx", prefix=""):
    nodes = [
        ("MatMul", ["x", "w1"], prefix + "product"),
        ("Tanh", [prefix + "product"], prefix + AWKWARD),
        ("MatMul", [prefix + AWKWARD, "w2"], "y"),
    ]
    ports = {"x": ("float32", ["n", 6])}, {"y": ("float32", ["n", 4])}
    np.save("x.npy", X)
    return save_model(nodes, *ports, {"w1": FIRST, "w2": second}, path)


def test_info():
    facts = report("info", network(), "--shape", "10,6")
    assert facts["outputs"] == [{"name": "y", "type": "float32", "shape": [10, 4]}]
    assert [(use["op"], use["count"]) for use in facts["operators"]] == [("MatMul", 2), ("Tanh", 1)]
    assert (facts["multiply_adds"], facts["weight_bytes"]) == (10 * (48 + 32), 4 * (48 + 32))
    assert "float32 [?, 6]" in isonn("info", network()).stdout


def test_check_lists_every_problem_and_places_the_rest():
    nodes = [("Foo", ["x"], "a"), ("Tanh", ["x"], "b"), ("Bar", ["x"], "c")]
    ports = {name: ("float32", [4]) for name in "abc"}
    found = report("check", save_model(nodes, {"x": ("float32", [4])}, ports), status=1)
    assert ["Foo" in text or "Bar" in text for text in found["problems"]] == [True, True]
    assert [node["op"] for node in found["nodes"] if node["backend"]] == ["Tanh"]
    found = report("check", DEMO_MODEL, "--backend", "reference")
    assert found["problems"] == []
    assert [(n["node"], n["backend"]) for n in found["nodes"]] == [
        (i, "reference") for i in range(9)
    ]


@pytest.mark.parametrize("command", ["run", "info", "check", "bench", "profile", "diff"])
def test_a_cut_model_gets_one_message(command):
    Path("cut.tflite").write_bytes(DEMO_MODEL.read_bytes()[:9000])
    assert re.fullmatch(r"isonn: cut\.tflite: .+\n", isonn(command, "cut.tflite", status=1).stderr)


def test_bench():
    times = report("bench", network(), "--runs", 7, "--warmup", 1, "--threads", 2, "--isa=portable")
    assert (times["runs"], times["threads"], times["isa"]) == (7, 2, "portable")
    assert 0 < times["min_ms"] <= times["median_ms"] <= times["p90_ms"] <= times["max_ms"]


def test_profile():
    flags = ["--runs", 3, "--trace", "trace.json", "--html", "page.html", "--backend", "reference"]
    profile = report("profile", network(), "x.npy", *flags)
    nodes = profile["nodes"]
    assert [node["multiply_adds"] for node in nodes] == [2 * 48, 0, 2 * 32]
    assert [node["sources"] for node in nodes] == [[], [0], [1]]
    assert [node["output_bytes"] for node in nodes] == [64, 64, 32]
    assert profile["total_ms"] == pytest.approx(sum(node["median_ms"] for node in nodes))
    for node in nodes:
        live = [b for b in profile["buffers"] if b["first_step"] <= node["step"] <= b["last_step"]]
        assert node["live_bytes"] == sum(buffer["bytes"] for buffer in live) > 0

    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event["ph"] == "X"] == ["MatMul", "Tanh", "MatMul"]
    page = Path("page.html").read_text()
    assert json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1]) == profile
    assert not re.search(r"https?:|\bsrc=", page)


def test_dump():
    isonn("run", network(), "x.npy", "--dump", "layers")
    index = json.loads(Path("layers/index.json").read_text())["tensors"]
    assert [entry["name"] for entry in index] == ["x", "product", AWKWARD, "y"]
    layers = [X, X @ FIRST, np.tanh(X @ FIRST), np.tanh(X @ FIRST) @ SECOND]
    for entry, expected in zip(index, layers, strict=True):
        assert "/" not in entry["file"]
        np.testing.assert_allclose(np.load(Path("layers", entry["file"])), expected, atol=1e-5)


@pytest.mark.parametrize("prefix", ["", "renamed/"])
def test_diff_finds_the_changed_layer(prefix):
    changed = SECOND.copy()
    changed[3, 2] += 0.5
    found = report("diff", network(), network(changed, "other.onnx", prefix), "x.npy")
    expected, actual = (np.tanh(X @ FIRST) @ weights for weights in (SECOND, changed))
    assert [layer["differing"] for layer in found["layers"]] == [0, 0, 2]
    first = found["first_difference"]
    assert (first["node"], first["first_index"], found["identical"]) == (2, 2, False)
    assert first["max_error"] == pytest.approx(np.abs(actual - expected).max(), rel=1e-4)
    ratio = 10 * np.log10(np.sum(expected**2) / np.sum((actual - expected) ** 2))
    assert first["snr_db"] == found["outputs"][0]["snr_db"] == pytest.approx(ratio, rel=1e-4)


def test_diff_across_layouts():
    def model(shape, order, path):
        nodes = [("Transpose", ["x"], "y", {"perm": order})]
        return save_model(nodes, {"x": ("float32", shape)}, {"y": ("float32", None)}, path=path)

    first, last = (
        model([1, 3, 4, 5], [0, 2, 3, 1], "a.onnx"),
        model([1, 4, 5, 3], [0, 3, 1, 2], "b.onnx"),
    )
    assert report("diff", first, last)["identical"] and report("diff", last, first)["identical"]


def test_eval_from_arrays():
    scores = RANDOM.integers(0, 4, (200, 5)).astype(np.float32)
    truth = RANDOM.integers(0, 5, 200)
    np.save("x.npy", scores)
    np.save("y.npy", truth)
    np.save("hot.npy", np.eye(5)[truth])
    np.savetxt("y.csv", truth, "%d", header="class", comments="")
    ranked = np.argsort(-scores, axis=1, kind="stable")
    matrix = np.zeros((5, 5), int)
    np.add.at(matrix, (truth, ranked[:, 0]), 1)
    model = identity([1, 5])
    for classes in ["y.npy", "hot.npy", "y.csv"]:
        result = report("eval", model, "x.npy", classes, "--top", 2)
        assert result["confusion"] == matrix.tolist()
        assert result["top1_correct"] == matrix.trace()
        assert result["topk_correct"] == (ranked[:, :2] == truth[:, np.newaxis]).sum()
    counts = [mistake["count"] for mistake in result["mistakes"]]
    assert counts == sorted(matrix[~np.eye(5, dtype=bool) & (matrix > 0)], reverse=True)

    np.save("short.npy", truth[1:])
    assert "has 200 samples" in refusal("eval", model, "x.npy", "short.npy")
    np.save("late.npy", truth + 1)
    assert "has the class 5" in refusal("eval", model, "x.npy", "late.npy")
    scores[17, 2] = np.nan
    np.save("x.npy", scores)
    assert "x.npy: sample 17: value 2 is NaN" in refusal("eval", model, "x.npy", "y.npy")


def test_eval_from_folders():
    model = identity([1, 2])
    Path("set").mkdir()
    assert "set: holds no samples" in refusal("eval", model, "set")
    for path, scores in [("big_cat/a", [1, 0]), ("big_cat/b", [1, 0]), ("dog/more/c", [1, 0])]:
        Path("set", path).parent.mkdir(parents=True, exist_ok=True)
        np.save(f"set/{path}.npy", np.float32(scores))
    Path("set/.DS_Store").touch()
    Path("set/README.md").touch()
    Path("labels.txt").write_text("Dog\nbig cat, lion\n")
    assert report("eval", model, "set/")["confusion"] == [[2, 0], [1, 0]]
    assert report("eval", model, "set", "--labels", "labels.txt")["confusion"] == [[1, 0], [2, 0]]
    np.save("set/dog/wide.npy", np.float32([1, 2, 3]))
    assert "set/dog/wide.npy: has the shape [3]" in refusal("eval", model, "set")


def test_json_values():
    array = np.float32([0.1, np.nan, 2**24])
    np.save("x.npy", array)
    values = report("run", identity([3]), "x.npy")["outputs"][0]["values"]
    assert values[1] is None
    assert_same(np.float32(values), output_of(identity([3]), "x.npy"))
