"""Inputs as .npy files, raw bytes, tables and sounds."""

import wave
from pathlib import Path

import numpy as np
import pytest
import soundfile
from harness import (
    DEMO_MODEL,
    assert_same,
    identity,
    input_of_demo,
    isonn,
    output_of,
    refusal,
    report,
    save_model,
)

TABLE = np.array([[1.5, -2, 3], [4, 0.25, -6e-3]], np.float32)


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"]
)
def test_npy_of_any_version_byte_order_and_axis_order(dtype):
    array = (np.arange(24) * 7 % 11 * 259).reshape(2, 3, 4).astype(dtype)
    model = identity(["a", 3, "b"], dtype)
    for version, byte_order, order in [((1, 0), "<", "C"), ((2, 0), ">", "C"), ((3, 0), ">", "F")]:
        with open("x.npy", "wb") as file:
            stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
            np.lib.format.write_array(file, stored, version)
        assert_same(output_of(model, "x.npy"), array)


@pytest.mark.parametrize("shape", [(), (5,), (0, 3), (1,) * 7 + (2,)])
def test_odd_shapes(shape):
    array = np.ones(shape, np.float32)
    np.save("x.npy", array)
    assert_same(output_of(identity(shape), "x.npy"), array)


def test_a_damaged_npy_is_refused_wherever_it_is_cut():
    np.save("x.npy", TABLE)
    whole, model = Path("x.npy").read_bytes(), identity([2, 3])
    for length in [0, 3, 7, 9, 11, 40, 127, 128, len(whole) - 1]:
        Path("cut.npy").write_bytes(whole[:length])
        assert "cut.npy: " in refusal("run", model, "cut.npy")
    Path("huge.npy").write_bytes(
        whole.replace(b"(2, 3), }" + b" " * 20, b"(" + b"9" * 24 + b",), ")
    )
    assert "huge.npy: " in refusal("run", model, "huge.npy")
    np.save("words.npy", np.array(["a"]))
    assert "U1" in refusal("run", model, "words.npy")


def test_the_wrong_shape_or_type_is_refused():
    model = identity([1, 2, 3])
    np.save("x.npy", TABLE.T)
    assert 'has the shape [3, 2], but input "x" takes [1, 2, 3]' in refusal("run", model, "x.npy")
    np.save("x.npy", TABLE.astype(np.float64))
    assert "holds float64" in refusal("run", model, "x.npy")
    assert_same(output_of(model, "x.npy", "--convert"), TABLE[np.newaxis])
    assert "1.5" in refusal("run", identity([2, 3], "int32"), "x.npy", "--convert")


def test_real_values_are_quantized_on_request():
    port = report("info", DEMO_MODEL)["inputs"][0]
    stored = np.random.default_rng(0).integers(-128, 128, (1, 32, 32, 3), np.int8)
    np.save("stored.npy", stored)
    np.save("real.npy", (stored - float(port["zero_points"][0]) + 0.3) * port["scales"][0])
    np.savetxt("stored.csv", stored.reshape(32, -1), "%d", ",")
    np.savetxt("real.csv", np.load("real.npy").reshape(-1, 3), delimiter=",")
    expected = input_of_demo("stored.npy")
    for arguments in [["real.npy", "--convert"], ["stored.csv"], ["real.csv"]]:
        assert_same(input_of_demo(*arguments), expected)


def test_inputs_by_name_and_by_place():
    ports = {"a": ("float32", [1]), "a=b": ("float32", [1])}
    model = save_model([("Sub", ["a", "a=b"], "y")], ports, {"y": ("float32", [1])})
    np.save("5.npy", np.float32([5]))
    np.save("k=2.npy", np.float32([2]))
    for files in [["5.npy", "k=2.npy"], ["a=b=k=2.npy", "5.npy"], ["k=2.npy", "a=5.npy"]]:
        assert output_of(model, *files) == [3]
    assert 'has no input "c"' in refusal("run", model, "c=5.npy")
    assert 'input 1 ("a=b"' in refusal("run", model, "5.npy")
    assert "none is left" in refusal("run", model, "5.npy", "5.npy", "5.npy")
    assert "twice" in refusal("run", model, "a=5.npy", "a=5.npy", status=2)
    np.save("three.npy", np.float32([[1], [2], [3]]))
    assert_same(output_of(model, "three.npy", "three.npy", "--steps"), np.zeros((3, 1), "f4"))
    assert "has 1 steps, but" in refusal("run", model, "three.npy", "5.npy", "--steps")


def test_raw_bytes():
    TABLE.tofile("x.BIN")
    assert_same(output_of(identity(["n", 3]), "x.BIN"), TABLE)
    assert_same(output_of(identity([3]), "x.BIN", "--steps"), TABLE)
    assert "has 6 values" in refusal("run", identity([4]), "x.BIN")
    model = identity(["n", "h", "w"])
    assert "--shape" in refusal("run", model, "x.BIN")
    assert_same(output_of(model, "x.BIN", "--shape", "x=1,2,3"), TABLE[np.newaxis])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\n4,0.25,-6e-3",
        "1.5, -2, 3,\r\n\r\n4, .25, -0.006,\r\n,,,\r\n",
        "1.5 -2   3\r4 0.25 -0.006\r",
        "sep=;\r\n1,5;-2;3\r\r\n4;0,25;\u22126E-3\r\r\n",
        '"1,5","-2","3"\n"4","0,25","-0,006"\n',
        "Run 7, of 2024; raw\n\nx\ty\tz\n1.5\t-2\t3\n4\t0.25\t-0.006\n",
        "# a comment\n,0,1,2\n0,1.5,-2,3\n1,4,0.25,-0.006\n",
        '"","a","b","c"\n"r1",1.5,-2,3\n"r2",4,0.25,-0.006\n',
        ",,,\n,a,b,c\n,1.5,-2,3\n,4,0.25,-0.006\n",
    ],
)
def test_tables_however_they_were_saved(text, encoding):
    Path("x.csv").write_bytes(text.encode(encoding))
    assert_same(output_of(identity(["rows", 3]), "x.csv"), TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n", "line 2: has 2 cells"),
        ("1,2,3\n4,,6\n", "line 2: column 2 is empty"),
        ("1,oops,3\n4,5,6\n", 'line 1: column 2 holds "oops"'),
        ("1,2,3\n4,#N/A,6\n", "line 2: column 2"),
        ('"1,234",2,3\n4,5,6\n', "decimals or thousands"),
        ("1.5;2,5;3\n4;5;6\n", "a decimal point, but line 1 a decimal comma"),
        ("1,2,3\n#DIV/0!,5,6\n", "line 2: column 1"),
        (",2,3\n4,5,6\n7,8,9\n", "line 2: has a column 1, which is empty on line 1"),
        ("1;2;3\n4;5;1.23.4\n", "line 2: column 3"),
        ("1,2\n3,4\n5,6\n", "3 rows of 2 values"),
        ("a,b,c\n", "no rows of numbers"),
    ],
)
def test_a_doubtful_table_is_refused(text, message):
    Path("x.csv").write_text(text)
    assert message in refusal("run", identity(["rows", 3]), "x.csv")


@pytest.mark.parametrize(
    "text",
    [
        '"1,234.5","-2,000",1.125,"1,000,000"',
        "1.234,5;-2.000;1,125;1.000.000",
        "1 234,5;-2\u00a0000;1,125;1\u202f000\u202f000",
    ],
)
def test_thousands_separators(text):
    Path("x.csv").write_bytes(text.encode())
    assert_same(output_of(identity([4]), "x.csv"), np.float32([1234.5, -2000, 1.125, 1e6]))


def save_wave(path, samples, rate=16000):
    with wave.open(path, "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def test_sounds():
    stereo = np.random.default_rng(0).integers(-16000, 16000, (5000, 2)) * 2
    mono = stereo.mean(axis=1)[np.newaxis]
    save_wave("x.wav", stereo)
    assert_same(output_of(identity(["n", "t"]), "x.wav"), np.float32(mono / 32768))
    padded = np.int16(np.pad(mono, [(0, 0), (0, 120)]))
    assert_same(output_of(identity([1, 5120], "int16"), "x.wav"), padded)
    model = identity([1, 512], "int16")
    assert_same(output_of(model, "x.wav", "--steps"), padded.reshape(10, 1, 512))
    assert "has 5000 samples" in refusal("run", model, "x.wav")
    save_wave("fast.wav", stereo[:512], 44100)
    assert "fast.wav: has a sample rate of 44100 Hz, not 16000" in refusal("run", model, "fast.wav")
    isonn("run", model, "fast.wav", "--sample-rate", 44100)


def test_flac():
    samples = np.random.default_rng(0).integers(-30000, 30000, 20000, np.int16)
    soundfile.write("x.flac", samples, 16000)
    model = identity(["t"], "int16")
    assert_same(output_of(model, "x.flac"), samples)
    Path("cut.flac").write_bytes(Path("x.flac").read_bytes()[:15000])
    assert "cut short" in refusal("run", model, "cut.flac")
