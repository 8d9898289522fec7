from pathlib import Path

import numpy as np
import pytest
from harness import identity, isonn, refusal, report

NAMES = ["tench, Tinca tinca", 'caf\u00e9 "noir"', "3 o'clock"]
QUOTED = ['"tench, Tinca tinca"', '"caf\u00e9 ""noir"""', "3 o'clock"]


def labels_from(content, *flags):
    np.save("x.npy", np.float32([[3, 2, 1]]))
    Path("labels.txt").write_bytes(content)
    return "run", identity([1, 3]), "x.npy", "--labels", "labels.txt", *flags


def rows(form, names=NAMES, first=0):
    return "".join(form.format(i=i, name=name) for i, name in enumerate(names, first))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "\n".join(NAMES),
        rows("{name}\r\n") + "\r\n\r\n",
        rows(" {name}\u00a0\r"),
        rows("{name}\n\n"),
        rows("{name},,\r\n", QUOTED),
        "background\n" + rows("{name}\n"),
        "My labels\n\n" + rows("{name}\n"),
        rows("{i}  {name}\n"),
        rows("{i}: {name}\n", first=1),
        "sep=;\nid;name\n" + rows("{i};{name}\r\n", QUOTED),
        "index,mid,display_name,note\n" + rows("{i}.0,/m/{i},{name},seen\n", QUOTED),
        "name\tid\n" + rows("{name}\t{i}\n"),
        "".join(reversed(rows('"{i}",{name}\n', QUOTED).splitlines(keepends=True))),
    ],
)
def test_labels_however_they_were_saved(text, encoding):
    best = report(*labels_from(text.encode(encoding)))["classes"]
    assert [(entry["class"], entry["label"]) for entry in best] == list(enumerate(NAMES))


def test_a_windows_code_page_must_be_named():
    content = rows("{name}\r\n").encode("cp1252")
    assert "labels.txt: line 2 is not in UTF-8" in refusal(*labels_from(content))
    assert report(*labels_from(content, "--encoding", "cp1252"))["classes"][1]["label"] == NAMES[1]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a\n\nc\n", ["a", None, "c"]),
        ("0 a\n2 c\n", ["a", None, "c"]),
        ("b\nc\n", ["background", "b", "c"]),
        ("0\n1\n2\n", ["0", "1", "2"]),
        ("20 km\n30 km\n50 km\n", ["20 km", "30 km", "50 km"]),
    ],
)
def test_gaps_and_numbers(text, labels):
    assert [entry["label"] for entry in report(*labels_from(text.encode()))["classes"]] == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\nc\nd\ne\n", "has 5 labels, but the model has 3 classes"),
        ("0 a\n1 b\n1 c\n", "line 3: the index 1 is there twice"),
        ("0 a\n7 b\n", "has the index 7"),
        ("\n\n", "holds no labels"),
    ],
)
def test_labels_that_do_not_fit_are_refused(text, message):
    assert message in refusal(*labels_from(text.encode()))


def test_labels_cannot_drive_the_terminal():
    printed = isonn(*labels_from(b"a\x1b[2J\nb\xc2\x9b\nc\n")).stdout
    assert "a?[2J (class 0)" in printed and "b? (class 1)" in printed
