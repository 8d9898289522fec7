"""Makes the benchmark's networks, each in every format that some runtime reads.

    python bench/cpu/models.py FOLDER [--corpus DIR] [--add NAME=MODEL ...] [NAME ...]

A network is a folder. Its `source.*` is the file that isonn runs, and the other files are that one
converted. The large networks get seeded random weights, spread as trained ones are.
"""

import argparse
import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

#: The smallest network there is. Its time is the cost of a call from Python.
FLOOR = "floor"
KERAS_NETWORKS = {
    FLOOR: "",
    "mobilenet_v1_int8": "MobileNet",
    "mobilenet_v2_f32": "MobileNetV2",
    "resnet50_int8": "ResNet50",
    "resnet50_f32": "ResNet50",
}
CALIBRATION_PICTURES = 2


def keras_network(architecture: str) -> Any:
    import keras

    keras.utils.set_random_seed(1)
    if not architecture:
        return keras.Sequential([keras.Input((2, 2, 4), batch_size=1), keras.layers.Conv2D(4, 1)])
    inputs = keras.Input((224, 224, 3), batch_size=1)
    # After a softmax, random weights give outputs too flat to check.
    application = getattr(keras.applications, architecture)
    network = application(weights=None, input_tensor=inputs, classifier_activation=None)
    random = np.random.default_rng(1)
    for layer in network.layers:
        weights = layer.get_weights()
        if weights and weights[0].ndim > 1:
            is_depthwise = isinstance(layer, keras.layers.DepthwiseConv2D)
            depth = np.prod(weights[0].shape[: -2 if is_depthwise else -1])
            weights[0] = random.normal(0, np.sqrt(1.5 / depth), weights[0].shape)
            layer.set_weights(weights)
    return network


def write_keras_network(name: str, path: Path) -> None:
    import tensorflow as tf

    network = keras_network(KERAS_NETWORKS[name])
    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    if name.endswith("int8"):

        def pictures() -> Iterator[list[Any]]:
            random = np.random.default_rng(2)
            for _ in range(CALIBRATION_PICTURES):
                yield [random.uniform(-1, 1, network.input_shape).astype(np.float32)]

        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = pictures
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    path.write_bytes(converter.convert())


def tflite_to_onnx(source: Path, target: Path) -> None:
    import tf2onnx

    tf2onnx.convert.from_tflite(str(source), opset=17, output_path=str(target))


def to_mnn(source: Path, target: Path) -> None:
    # The `mnnconvert` command also sends a usage report, so this calls the converter beneath it.
    script = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    kind = source.suffix[1:].upper()
    command: list[str | Path] = [
        sys.executable,
        "-c",
        script,
        "-f",
        kind,
        "--modelFile",
        source,
        "--MNNModel",
        target,
    ]
    subprocess.run(command, check=True, capture_output=True)


def with_paddings(layers: str, source: Path) -> str:
    """pnnx leaves ONNX's Pad as it is, without its amounts. ncnn's layer is Padding."""
    import onnx

    graph = onnx.load(source).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    pads = (node for node in graph.node if node.op_type == "Pad")
    lines = layers.splitlines()
    for index, line in enumerate(lines):
        if line.startswith("Pad "):
            amounts = onnx.numpy_helper.to_array(constants[next(pads).input[1]])
            fields = zip((7, 0, 2, 8, 1, 3), [*amounts[1:4], *amounts[5:8]], strict=True)
            lines[index] = "Padding" + line[3:] + "".join(f" {key}={size}" for key, size in fields)
    return "\n".join(lines) + "\n"


def onnx_to_ncnn(source: Path, target: Path) -> None:
    package = importlib.util.find_spec("pnnx")
    if package is None or package.origin is None:
        raise ImportError("pnnx is not installed")
    work = target.parent / "pnnx"
    work.mkdir(exist_ok=True)
    shutil.copy(source, work / "model.onnx")
    command = [str(Path(package.origin).with_name("pnnx")), "model.onnx", "fp16=0"]
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    target.write_text(with_paddings((work / "model.ncnn.param").read_text(), source))
    (work / "model.ncnn.bin").rename(target.with_suffix(".bin"))
    shutil.rmtree(work)


def convert(converter: Callable[[Path, Path], None], source: Path, target: Path) -> None:
    """A network that a converter cannot take is simply not run in that format."""
    if target.exists() or not source.exists():
        return
    try:
        converter(source, target)
    except Exception as error:
        print(f"{target}: not converted: {str(error)[:200]}", file=sys.stderr)


def prepare(folder: Path, origin: Path | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / f"source{origin.suffix if origin else '.tflite'}"
    if origin:
        shutil.copyfile(origin, source)
        for sample in [*origin.parent.glob("set0/input_*"), *origin.parent.glob("step0/input_*")]:
            shutil.copyfile(sample, folder / sample.name)
    elif not source.exists():
        write_keras_network(folder.name, source)
    onnx = source
    if source.suffix == ".tflite":
        onnx = folder / "converted.onnx"
        convert(tflite_to_onnx, source, onnx)
        convert(to_mnn, source, folder / "from_tflite.mnn")
    convert(to_mnn, onnx, folder / "from_onnx.mnn")
    # ncnn quantizes by its own calibration only, so it has no form of the same integer network.
    if "int" not in folder.name:
        convert(onnx_to_ncnn, onnx, folder / "converted.param")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these networks")
    parser.add_argument("--corpus", type=Path, help="a folder of NAME/model.tflite or .onnx")
    parser.add_argument("--add", action="append", default=[], metavar="NAME=MODEL")
    arguments = parser.parse_intermixed_args()
    origins: dict[str, Path | None] = dict.fromkeys(KERAS_NETWORKS)
    for suffix in ("tflite", "onnx") if arguments.corpus else ():
        origins |= {path.parent.name: path for path in arguments.corpus.glob(f"*/model.{suffix}")}
    origins |= {name: Path(path) for name, path in (item.split("=", 1) for item in arguments.add)}
    for name in arguments.names or origins:
        prepare(arguments.folder / name, origins[name])


if __name__ == "__main__":
    main()
