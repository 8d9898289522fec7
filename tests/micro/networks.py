"""Writes small ONNX networks with onnxruntime's outputs into a folder, laid out as the corpus is.

They have what no one-operator model has: loops, attention, and layouts that change.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

# The graph, and the shapes of its weights.
NETWORKS = {
    "residual": (
        """g (float[1,3,12,10] x) => (float[1,5] y) {
            a = Conv <pads=[1,1,1,1]> (x, stem, bias)
            b = InstanceNormalization (a, bias, bias)
            c = MaxPool <kernel_shape=[2,2], strides=[2,2]> (b)
            d = Conv <pads=[1,1,1,1], group=6> (c, depthwise)
            e = Add (c, d)
            f = Flatten (e)
            y = Gemm <transB=1> (f, dense)
        }""",
        {"stem": (6, 3, 3, 3), "bias": (6,), "depthwise": (6, 1, 3, 3), "dense": (5, 180)},
    ),
    "attention": (
        """g (float[1,2,6,8] x) => (float[1,2,6,8] y) {
            query = MatMul (x, weights)
            key = Transpose <perm=[0,1,3,2]> (x)
            scores = MatMul (query, key)
            shares = Softmax (scores)
            y = MatMul (shares, x)
        }""",
        {"weights": (8, 8)},
    ),
    "scan": (
        """g (float[4] start, float[5,4] x) => (float[4] last, float[5,4] y) {
            last, y = Scan <num_scan_inputs=1, body = b (float[4] h, float[4] row)
                                                   => (float[4] next, float[4] out) {
                mixed = MatMul (h, weights)
                sum = Add (mixed, row)
                next = Tanh (sum)
                out = Neg (next)
            }> (start, x)
        }""",
        {"weights": (4, 4)},
    ),
}


def main(scratch):
    rng = np.random.default_rng(0)
    for name, (text, weights) in NETWORKS.items():
        model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {text}')
        for key, shape in weights.items():
            values = rng.normal(0, 0.4, shape).astype(np.float32)
            model.graph.initializer.append(onnx.numpy_helper.from_array(values, key))
        record = Path(scratch) / name / "set0"
        record.mkdir(parents=True, exist_ok=True)
        onnx.save(model, record.parent / "model.onnx")
        session = onnxruntime.InferenceSession(record.parent / "model.onnx")
        inputs = {x.name: rng.normal(size=x.shape).astype(np.float32) for x in session.get_inputs()}
        for kind, arrays in (("input", inputs.values()), ("output", session.run(None, inputs))):
            for index, array in enumerate(arrays):
                np.save(record / f"{kind}_{index}.npy", array)


if __name__ == "__main__":
    main(*sys.argv[1:])
