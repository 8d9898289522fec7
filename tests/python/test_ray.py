"""The Ray example, on the instance that it starts on loopback."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/score_with_ray.py"


def test_scores_a_folder_as_tensorflow_does(shapes, tmp_path):
    path, inputs, outputs = shapes
    (tmp_path / "pictures").mkdir()
    for number, x in enumerate(inputs):
        pixels = (x[0].astype(int) + 128).astype(np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"pictures/{number}.png")
    command = [sys.executable, EXAMPLE, path, tmp_path / "pictures", tmp_path / "results"]
    subprocess.run(command, check=True)
    classes = {
        int(Path(row["path"]).stem): int(row["class"])
        for file in (tmp_path / "results").glob("*.csv")
        for row in csv.DictReader(file.read_text().splitlines())
    }
    assert classes == dict(enumerate(outputs[:, 0].argmax(axis=1).tolist()))
