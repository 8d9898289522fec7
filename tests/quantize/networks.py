"""Small ONNX networks with seeded weights, spelled as exporters spell them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

NETWORKS = {}


class Network:
    """An ONNX operator is a method. It takes tensors' names, or values that become constants."""

    def __init__(self, opset=18):
        self.opset, self.random = opset, np.random.default_rng(1)
        self.nodes, self.constants, self.inputs, self.draws = [], [], [], []

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            name = f"{op.lower()}{len(self.nodes)}"
            results = [f"{name}_{i}" if i else name for i in range(outputs)]
            reads = [self.name_of(value) for value in inputs]
            self.nodes.append(helper.make_node(op, reads, results, f"/{name}", **attributes))
            return results if outputs > 1 else name

        return add

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, *shape, dtype=np.float32, draw=None):
        name, kind = f"x{len(self.inputs)}", helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))
        draw = draw or (lambda size: self.random.uniform(-1, 1, size))
        self.draws.append(lambda count: draw((count, *shape)).astype(dtype))
        return name

    def samples(self, count):
        return [draw(count) for draw in self.draws]

    def weights(self, *shape, depth=1):
        return self.random.normal(0, np.sqrt(1.5 / depth), shape)

    def conv(self, x, inputs, outputs, size=3, axes=2, **attributes):
        depth = inputs // attributes.get("group", 1)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2] * 2 * axes)
        weights = self.weights(outputs, depth, *[size] * axes, depth=depth * size**axes)
        return self.Conv(x, weights, self.weights(outputs, depth=100), **attributes)

    def upsample(self, x, inputs, outputs, size, **attributes):
        share = outputs // attributes.get("group", 1)
        weights = self.weights(inputs, share, size, size, depth=inputs * size)
        return self.ConvTranspose(x, weights, self.weights(outputs, depth=100), **attributes)

    def dense(self, x, inputs, outputs):
        product = self.MatMul(x, self.weights(inputs, outputs, depth=inputs))
        return self.Add(self.weights(outputs, depth=100), product)

    def affine(self, count):
        return self.random.uniform(0.5, 1.5, count), self.weights(count, depth=100)

    def batch_norm(self, x, count):
        return self.BatchNormalization(x, *self.affine(count), *self.affine(count)[::-1])

    def gelu(self, x):
        return self.Mul(self.Mul(x, self.Add(self.Erf(self.Div(x, 2**0.5)), 1.0)), 0.5)

    def save(self, outputs, path="model.onnx"):
        outputs = [outputs] if isinstance(outputs, str) else outputs
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, results, self.constants)
        imports = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=imports, ir_version=9)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def network(decibels=25, floats=(), opset=18):
    """`decibels` is the least signal-to-noise ratio in int8, and `floats` what stays in float."""

    def register(build):
        NETWORKS[build.__name__] = build, opset, decibels, set(floats)
        return build

    return register


@network()
def perceptron(n):
    x = n.Relu(n.Gemm(n.input(20), n.weights(32, 20, depth=20), n.weights(32), transB=1))
    x = n.Tanh(n.batch_norm(n.dense(x, 32, 16), 16))
    return n.Softmax(n.dense(x, 16, 5)), n.Sigmoid(n.dense(x, 16, 3))


@network()
def residual(n):
    x = n.Relu(n.batch_norm(n.conv(n.input(3, 20, 20), 3, 8, 7, strides=[2, 2]), 8))
    x = n.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = n.Relu(n.Add(x, n.conv(n.Relu(n.conv(x, 8, 8, group=2)), 8, 8)))
    y = n.conv(x, 8, 16, dilations=[2, 2], pads=[2] * 4)
    x = n.Clip(n.Add(n.conv(x, 8, 16, 1), y), 0.0, 6.0)
    return n.dense(n.Flatten(n.GlobalAveragePool(x)), 16, 10)


@network()
def squeeze_and_excite(n):
    x = n.HardSwish(n.conv(n.input(3, 12, 12), 3, 8, strides=[2, 2]))
    x = n.conv(x, 8, 16, 5, group=8)
    x = n.Mul(x, n.HardSigmoid(x, alpha=1 / 6))
    gate = n.conv(n.Relu(n.conv(n.ReduceMean(x, [2, 3]), 16, 4, 1)), 4, 16, 1)
    x = n.conv(n.Mul(x, n.HardSigmoid(gate)), 16, 8, 1)
    return n.Mul(x, n.Sigmoid(x))


@network(decibels=22)
def unet(n):
    top = n.LeakyRelu(n.conv(n.input(2, 12, 12), 2, 4), alpha=0.1)
    low = n.conv(n.AveragePool(top, kernel_shape=[2, 2], strides=[2, 2]), 4, 8)
    low = n.PRelu(low, n.random.uniform(0, 0.5, (8, 1, 1)))
    twice, mode = [1.0, 1, 2, 2], "coordinate_transformation_mode"
    parts = [
        n.upsample(low, 8, 4, 2, strides=[2, 2]),
        n.Relu(n.upsample(low, 8, 4, 3, strides=[2, 2], pads=[1] * 4, output_padding=[1, 1])),
        n.upsample(low, 8, 8, 4, strides=[2, 2], pads=[1] * 4, group=8),
        n.upsample(top, 4, 4, 3, dilations=[2, 2], pads=[2] * 4),
        n.Resize(low, "", twice, mode="nearest", nearest_mode="floor", **{mode: "asymmetric"}),
        n.Resize(low, "", twice, mode="linear", **{mode: "pytorch_half_pixel"}),
        n.Resize(low, "", twice, mode="linear", **{mode: "align_corners"}),
        n.Resize(low, "", twice, mode="cubic"),
        n.Resize(low, "", twice, mode="nearest", nearest_mode="ceil", **{mode: "asymmetric"}),
        n.DepthToSpace(low, blocksize=2, mode="CRD"),
        top,
    ]
    return n.Softmax(n.conv(n.Concat(*parts, axis=1), 66, 3, 1), axis=1)


@network()
def great_enlargement(n):
    x = n.conv(n.input(2, 3, 1), 2, 2, 1)
    mode = {"coordinate_transformation_mode": "asymmetric"}
    return n.Resize(x, "", "", [1, 2, 130, 65], mode="linear", **mode)


@network()
def pools(n):
    x, window = n.conv(n.input(2, 9, 10), 2, 4), {"kernel_shape": [3, 3], "strides": [2, 2]}
    return [
        n.AveragePool(x, **window, pads=[1] * 4),
        n.AveragePool(x, **window, pads=[1] * 4, count_include_pad=1),
        n.AveragePool(x, **window, ceil_mode=1),
        n.MaxPool(x, **window, ceil_mode=1),
        n.MaxPool(x, **window, auto_pad="SAME_LOWER"),
        n.GlobalMaxPool(x),
        n.ReduceSum(x, [1]),
    ]


@network()
def one_dimension(n):
    x = n.Relu(n.conv(n.input(3, 32), 3, 8, 4, axes=1, auto_pad="SAME_UPPER"))
    x = n.conv(n.MaxPool(x, kernel_shape=[2], strides=[2]), 8, 8, axes=1, group=8, pads=[2, 0])
    return n.ConvTranspose(n.Elu(x, alpha=0.7), n.weights(8, 2, 4, depth=8), strides=[2])


@network(floats=["CONV", "RESHAPE", "MAX_POOL", "TRANSPOSE", "PAD"])
def three_dimensions(n):
    x = n.Relu(n.conv(n.input(2, 4, 6, 6), 2, 4, axes=3, strides=[1, 2, 2]))
    x = n.MaxPool(x, kernel_shape=[2, 2, 2], strides=[2, 1, 1])
    return n.dense(n.Flatten(x), 32, 4)


def attend(n, x, hide):
    def heads(order):
        return n.Transpose(n.Reshape(n.dense(x, 16, 16), [0, 0, 2, 8]), perm=order)

    scores = n.Div(n.MatMul(heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), 8**0.5)
    mixed = n.MatMul(n.Softmax(hide(scores)), heads([0, 2, 1, 3]))
    y = n.dense(n.Reshape(n.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, 16]), 16, 16)
    x = n.LayerNormalization(n.Add(x, y), *n.affine(16))
    y = n.dense(n.gelu(n.dense(x, 16, 32)), 32, 16)
    return n.LayerNormalization(n.Add(x, y), *n.affine(16))


@network(decibels=20, floats=["CAST", "SUB", "MUL", "UNSQUEEZE"])
def encoder(n):
    tokens = n.input(12, dtype=np.int32, draw=lambda size: n.random.integers(-50, 50, size))
    mask = n.input(
        12, dtype=np.int32, draw=lambda size: np.arange(12) < n.random.integers(4, 13, (size[0], 1))
    )
    mask = n.Unsqueeze(n.Cast(mask, to=onnx.TensorProto.FLOAT), [1, 2])
    mask = n.Mul(n.Sub(1.0, mask), np.finfo(np.float32).min)
    x = n.Add(n.Gather(n.weights(50, 16, depth=3), tokens), n.weights(12, 16, depth=10))
    return n.Gather(attend(n, x, lambda scores: n.Add(scores, mask)), 0, axis=1)


@network(decibels=20)
def decoder(n):
    later = np.triu(np.ones((24, 24), bool), 1)
    x = attend(n, n.input(24, 16), lambda scores: n.Where(later, -np.inf, scores))
    return attend(n, x, lambda scores: n.Add(scores, np.where(later, -np.inf, 0)))


@network(opset=23, floats=["GREATER"])
def grouped_attention(n):
    q, k, v = n.input(4, 6, 8), n.input(2, 6, 8), n.input(2, 6, 8)
    return n.Attention(q, k, v, is_causal=1), n.Attention(q, k, v, n.weights(6, 6))


@network(opset=21, floats=["DIV", "NOT_EQUAL"])
def norms(n):
    x = n.conv(n.input(3, 8, 8), 3, 8)
    return [
        n.InstanceNormalization(x, *n.affine(8)),
        n.GroupNormalization(x, *n.affine(8), num_groups=2),
        n.LpNormalization(n.Flatten(x), axis=1),
    ]


@network()
def several_inputs(n):
    picture, numbers = n.input(1, 6, 6), n.input(5, draw=lambda size: n.random.normal(9, 9, size))
    x = n.Concat(n.Flatten(n.Relu(n.conv(picture, 1, 2))), n.Div(numbers, 9.0), axis=1)
    a, b = n.Split(n.dense(x, 77, 12), axis=1, num_outputs=2, outputs=2)
    return n.Max(a, b), n.Sub(a, n.Pow(b, 2.0)), n.Clip(a, -0.3, 0.4), numbers


@network(floats=["LOG", "DIV", "ADD"])
def curves(n):
    x = n.input(64)
    positive = n.Add(x, 2.0)
    plain = "Abs Neg Exp Sin Cos Tan Erf Softplus Softsign Mish Sinh Cosh Atan Asinh Asin Selu"
    results = [getattr(n, op)(x) for op in plain.split()]
    return results + [getattr(n, op)(positive) for op in ("Sqrt", "Log", "Reciprocal", "Acosh")]


@network()
def moves(n):
    x = n.input(4, 6)
    turned = n.Transpose(
        n.Reshape(n.Tile(x, [2, 2, 1]), [2, 2, 2, 2, 2, 3]), perm=[5, 3, 1, 4, 2, 0]
    )
    return [
        turned,
        *[n.Pad(x, [0, 1, 2, 0, 2, 1], mode=mode) for mode in ("reflect", "edge")],
        n.Pad(x, [0, -1, 2, 0, 2, -1], 1.5),
        n.Slice(x, [-1], [-7], [2], [-2]),
        n.Expand(x, [3, 4, 6]),
        n.GatherElements(x, n.random.integers(-6, 6, (1, 4, 2)), axis=2),
        n.ScatterND(x, [[0, 1]], n.Neg(n.Gather(x, 0, axis=1))),
        n.CumSum(x, 2, exclusive=1, reverse=1),
    ]


@network(decibels=22)
def recurrent(n):
    def weights(gates, directions, depth):
        sizes = [(gates * 8, depth), (gates * 8, 8), (gates * 16,)]
        return [n.weights(directions, *size, depth=10) for size in sizes]

    x = n.Transpose(n.input(5, 4), perm=[1, 0, 2])
    y, _, cell = n.LSTM(x, *weights(4, 2, 4), hidden_size=8, direction="bidirectional", outputs=3)
    gru = n.GRU(x, *weights(3, 1, 4), hidden_size=8, linear_before_reset=1)
    return (
        y,
        cell,
        gru,
        n.GRU(x, *weights(3, 1, 4), hidden_size=8),
        n.RNN(x, *weights(1, 1, 4), hidden_size=8),
    )


@network()
def dead_channels(n):
    """Pruned weights beside large biases, and a layer that never fires."""
    x, weights = n.input(3, 5, 5), n.weights(4, 3, 1, 1)
    weights *= np.array([1, 0, 1e-12, 1]).reshape(4, 1, 1, 1)
    live = n.Conv(x, weights, [0.0, 2, -3, 1])
    return n.Add(live, n.Relu(n.Conv(x, weights, [-99.0] * 4)))


@network(floats=["MUL", "PAD", "SLICE", "ADD", "LOG"], decibels=22)
def local_response(n):
    x = n.Relu(n.conv(n.input(3, 6, 6), 3, 8))
    return n.LRN(x, size=5, alpha=0.5), n.LRN(x, size=3, alpha=1e-4, beta=0.5, bias=2.0)


@network(decibels=22)
def many_axes(n):
    """Attention within windows, and a detector's head."""
    x = n.input(2, 3, 2, 4, 5)
    shares = n.Softmax(n.MatMul(x, n.Transpose(x, perm=[0, 1, 2, 3, 5, 4])))
    return n.MatMul(shares, x), n.Max(x, n.weights(4, 5)), n.Clip(x, -0.5, 0.25)
