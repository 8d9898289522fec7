"""Classifies every picture in a folder with Ray Data, and writes the results as CSV files.

    python score_with_ray.py MODEL FOLDER OUTPUT_FOLDER [--cluster ADDRESS]

The model takes channels-last RGB pictures, as reals from -1 to 1 or their quantized form.
Each node needs `ray[data]`, `pillow` and isonn, and must see both folders. The model is pickled.
"""

import argparse
import os
import site
import tempfile
from pathlib import Path
from typing import Any

import isonn
import numpy as np

BATCH_SIZE = 64


def score(batch: dict[str, Any], model: isonn.Model) -> dict[str, Any]:
    (port,) = model.inputs
    pixels = batch["image"] / 127.5 - 1
    if port.scales:
        limits = np.iinfo(port.dtype)
        pixels = np.rint(pixels / port.scales[0] + port.zero_points[0]).clip(limits.min, limits.max)
    # One at a time, since many models fix their batch size.
    scores = np.stack([model(picture[None].astype(port.dtype)).ravel() for picture in pixels])
    return {"path": batch["path"], "class": scores.argmax(axis=1)}


def keep_ray_on_this_machine(home: str) -> None:
    """Must precede importing Ray. Despite its name, the second variable binds it to loopback."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Even with reporting off, Ray asks the clouds' metadata servers where it is, unless told here.
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ["PYTHONUSERBASE"] = site.getuserbase()
    os.environ["HOME"] = home


def score_folder(model: isonn.Model, folder: str, output: str, cluster: str | None) -> None:
    import ray

    shape = list(model.inputs[0].shape or ())
    if len(model.inputs) != 1 or len(shape) != 4 or shape[3] != 3 or min(shape[1:]) < 1:
        raise SystemExit(f"the model must take RGB pictures of one size: {model}")
    size = shape[1], shape[2]
    with ray.init(cluster or "local", include_dashboard=False):
        pictures = ray.data.read_images(folder, size=size, mode="RGB", include_paths=True)
        results = pictures.map_batches(score, fn_args=[model], batch_size=BATCH_SIZE)
        results.write_csv(output)


def main() -> None:
    parser = argparse.ArgumentParser(description="Classifies every picture in a folder.")
    parser.add_argument("model")
    parser.add_argument("folder")
    parser.add_argument("output_folder")
    parser.add_argument("--cluster", help="a Ray cluster's address; default: this machine alone")
    arguments = parser.parse_args()
    # Ray starts a task for each core.
    model = isonn.load(arguments.model, threads=1)
    with tempfile.TemporaryDirectory() as home:
        if not arguments.cluster:
            keep_ray_on_this_machine(home)
        score_folder(model, arguments.folder, arguments.output_folder, arguments.cluster)


if __name__ == "__main__":
    main()
