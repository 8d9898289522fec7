"""Suppression of overlapping boxes."""

import numpy as np
import values
from cases_reshape import parameter
from flatbuffers import flexbuffers
from model import Quant, cases
from values import integer, one_in, pick


@cases("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "float32", count=12)
def suppression(model, rng, op, kind):
    count = integer(rng, 1, 60)
    inputs = [model.input(values.array(rng, kind, sizes, 0, 1)) for sizes in ([count, 4], [count])]
    inputs.append(parameter(model, rng, integer(rng, 1, 30)))
    numbers = [rng.uniform(0.1, 0.9), pick(rng, 0, 0.3, 2)]
    outputs = [model.tensor("int32"), model.tensor("int32")]
    if op.endswith("V5"):
        numbers.append(pick(rng, 0, 0.1, 0.5))
        outputs.insert(1, model.tensor(kind))
    inputs += [parameter(model, rng, number, kind) for number in numbers]
    model.add(op, inputs, outputs)


def detector_inputs(model, rng, kind, count, columns):
    """A box's classes differ in score, since TensorFlow leaves the order of their ties open."""
    scores = np.stack([rng.permutation(256)[:columns] for _ in range(count)])[None]
    encodings = values.array(rng, "uint8", [1, count, pick(rng, 4, 6)])
    anchors = values.array(rng, "uint8", [count, 4], 20, 255)
    quants = [Quant(1 / 32, 128), Quant(1 / 256), Quant(1 / 256)]
    for array, quant, add in zip(
        (encodings, scores, anchors),
        quants,
        (model.input, model.input, model.constant),
        strict=True,
    ):
        if kind == "uint8":
            yield add(array.astype(kind), quant)
        else:
            yield add(((array.astype(int) - quant.zero_point) * quant.scale).astype(kind))


@cases("TFLite_Detection_PostProcess", "float32 uint8", count=12)
def postprocess(model, rng, op, kind):
    """TensorFlow leaves unused rows unwritten, so there are enough boxes to fill them all."""
    classes, is_regular = integer(rng, 2, 6), one_in(rng, 2)
    options = {
        "num_classes": classes,
        "max_detections": integer(rng, 1, 8),
        "max_classes_per_detection": 1 if is_regular else integer(rng, 1, 2),
        "detections_per_class": integer(rng, 1, 4),
        "use_regular_nms": is_regular,
        "nms_score_threshold": pick(rng, 0.0, 0.25),
        "nms_iou_threshold": rng.uniform(0.3, 0.7),
    }
    options |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    inputs = list(detector_inputs(model, rng, kind, 80, classes + integer(rng, 0, 1)))
    outputs = [model.tensor("float32") for _ in range(4)]
    model.add(op, inputs, outputs, custom=bytes(flexbuffers.Dumps(options)))
