"""Labels and normalization that a .tflite file carries."""

import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from harness import isonn, report
from PIL import Image


def metadata(mean, std, label_file):
    """The numbers are field slots and enumerations of metadata_schema.fbs."""
    builder = flatbuffers.Builder()

    def table(children, numbers=None):
        builder.StartObject(8)
        for slot, child in children.items():
            builder.PrependUOffsetTRelativeSlot(slot, child, 0)
        for slot, number in (numbers or {}).items():
            builder.PrependInt8Slot(slot, number, 0)
        return builder.EndObject()

    def only(item):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    mean, std = (builder.CreateNumpyVector(np.float32(values)) for values in (mean, std))
    picture = table({4: only(table({1: table({0: mean, 1: std})}, {0: 1}))})
    scores = table({6: only(table({0: builder.CreateString(label_file)}, {2: 2}))})
    builder.Finish(table({3: only(table({2: only(picture), 3: only(scores)}))}), b"M001")
    return builder.Output()


def build(kind, **fields):
    made = kind()
    vars(made).update(fields)
    return made


def test_packed_labels_and_normalization():
    tensors = [build(schema.TensorT, shape=shape) for shape in ([1, 1, 1, 3], [1, 3])]
    reshape = build(
        schema.OperatorT,
        inputs=[0],
        outputs=[1],
        builtinOptionsType=schema.BuiltinOptions.ReshapeOptions,
        builtinOptions=build(schema.ReshapeOptionsT, newShape=[1, 3]),
    )
    graph = build(schema.SubGraphT, tensors=tensors, inputs=[0], outputs=[1], operators=[reshape])
    described = np.frombuffer(metadata([10, 0, 60], [2], "names.txt"), np.uint8)
    model = build(
        schema.ModelT,
        version=3,
        operatorCodes=[build(schema.OperatorCodeT, builtinCode=schema.BuiltinOperator.RESHAPE)],
        subgraphs=[graph],
        buffers=[schema.BufferT(), build(schema.BufferT, data=described)],
        metadata=[build(schema.MetadataT, name="TFLITE_METADATA", buffer=1)],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path("model.tflite").write_bytes(builder.Output())
    Image.new("RGB", (4, 4), (50, 50, 50)).save("x.png")
    assert "packed in the model are left out" in isonn("run", "model.tflite", "x.png").stderr

    with zipfile.ZipFile("model.tflite", "a") as archive:
        archive.writestr("names.txt", "red\r\ngreen\r\nblue\r\n")
    isonn("convert", "model.tflite", "-o", "converted.tflite")
    np.save("samples.npy", np.float32([[[[-100, 0, 155]]]]))
    isonn("quantize", "model.tflite", "--calibration", "samples.npy", "-o", "int8.tflite")
    for name in ("model", "converted", "int8"):
        best = [
            (e["label"], e["score"]) for e in report("run", f"{name}.tflite", "x.png")["classes"]
        ]
        assert best == [("green", 25), ("red", 20), ("blue", -5)]
