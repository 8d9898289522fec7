"""Quantized operators one by one, and whole networks as onnxruntime's quantizer writes them."""

import itertools
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from case import Case, Input, normal, parsed, single
from onnx import numpy_helper
from onnxruntime import quantization

NETWORK = """
g (float[N, 3, 12, 12] x) => (float[N, 10] y) {
    a = Conv<pads = [1, 1, 1, 1]>(x, stem, stem_bias)
    b = Relu(a)
    c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b)
    d = Conv<pads = [1, 1, 1, 1], group = 8>(c, depthwise)
    e = Sigmoid(d)
    f = Mul(d, e)
    h = Add(f, c)
    i = LeakyRelu(h)
    j = Concat<axis = 1>(i, c)
    k = AveragePool<kernel_shape = [2, 2]>(j)
    l = GlobalAveragePool(k)
    m = Flatten(l)
    n = MatMul(m, hidden)
    y = Gemm<transB = 1>(n, head, head_bias)
}"""
NETWORK_WEIGHTS = {
    "stem": (8, 3, 3, 3),
    "stem_bias": (8,),
    "depthwise": (8, 1, 3, 3),
    "hidden": (16, 12),
    "head": (10, 12),
    "head_bias": (10,),
}


def draw(rng, dtype, *shape):
    """Signed values keep to 7 bits, which onnxruntime needs on AVX2."""
    low, high = (-64, 64) if dtype == np.int8 else (0, 256)
    return rng.integers(low, high, shape).astype(dtype)


def encoding(rng, dtype, *shape, scale=0.05):
    scales = np.asarray(rng.uniform(scale / 2, scale, shape), np.float32)
    return [scales, np.asarray(draw(rng, dtype, *shape))]


def given_if(is_given, arrays):
    return [Input(x) if is_given else x for x in arrays]


def layers(rng):
    types = (np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)
    for (a, b), channels, is_given in itertools.product(types, [(), (6,)], (False, True)):
        first = given_if(is_given, encoding(rng, a))
        second = given_if(is_given, encoding(rng, b, *channels))
        output = given_if(is_given, encoding(rng, a, scale=1))
        x, weights = Input(draw(rng, a, 2, 3, 9)), draw(rng, b, 9, 6)
        bias = rng.integers(-999, 999, 6, np.int32)
        yield single("MatMulInteger", x, weights, first[1], second[1])
        yield single("QLinearMatMul", x, *first, weights, *second, *output, match="steps")
        scales, zeros = (first[0], second[0]), (first[1], second[1])
        yield single(
            "com.microsoft.MatMulIntegerToFloat", x, weights, *scales, *zeros, normal(rng, 6)
        )
        operands = Input(draw(rng, a, 3, 9)), *first, weights.T.copy(), *second, bias
        yield single("com.microsoft.QGemm", *operands, *output, transB=1, match="steps")
        yield single("com.microsoft.QGemm", *operands, transB=1, alpha=0.5)
        picture, kernel = Input(draw(rng, a, 2, 4, 5, 5)), draw(rng, b, 6, 2, 3, 3)
        window = {"group": 2, "pads": [1, 0, 2, 1]}
        zero = np.full(channels, 3 if a == np.uint8 else 0, b)
        operands = picture, *first, kernel, second[0], *given_if(is_given, [zero]), *output, bias
        yield single("QLinearConv", *operands, match="steps", **window)
        if not channels:
            yield single("ConvInteger", picture, kernel, *zeros, **window)
            yield single("MatMulInteger", x, Input(draw(rng, b, 2, 9, 6)), *zeros)
            yield single(
                "com.microsoft.DynamicQuantizeMatMul", Input(normal(rng, 3, 9)), weights, *second
            )


def elementwise(rng):
    for dtype, is_given in itertools.product((np.uint8, np.int8), (False, True)):
        a, b = (
            [Input(draw(rng, dtype, *shape)), *given_if(is_given, encoding(rng, dtype))]
            for shape in [(2, 3, 4, 5), (2, 3, 4, 5)]
        )
        y = given_if(is_given, encoding(rng, dtype, scale=0.1))
        chances = [np.array(1 / 256, np.float32), np.array(np.iinfo(dtype).min, dtype)]
        forms = [
            ("Add", [*a, *b, *y], {}),
            ("Mul", [*a, *b, *y], {}),
            ("Sigmoid", [*a, *chances], {}),
            ("LeakyRelu", [*a, *y], {"alpha": 0.2}),
            ("Softmax", [*a, *chances], {"axis": 1, "opset": 13}),
            ("Softmax", [*a, *chances], {"axis": 2, "opset": 11}),
            ("Concat", [*y, *a, *b], {"axis": 2}),
            ("GlobalAveragePool", [*a, *y], {"channels_last": int(is_given)}),
            ("AveragePool", [*a, *y], {"kernel_shape": [2, 3], "pads": [1, 0, 0, 1]}),
            ("Where", [Input(normal(rng, 2, 3, 4, 5) > 0), *a, *b, *y], {}),
        ]
        for op, operands, attributes in forms:
            case = single(f"com.microsoft.QLinear{op}", *operands, match="steps")
            made = [onnx.helper.make_attribute(*pair) for pair in attributes.items()]
            case.model.graph.node[0].attribute.extend(made)
            yield case


def plain_arithmetic(rng):
    """A quantized tensor is still plain integers to an ordinary operator."""
    text = """
    g (float[N] x) => (int8[N] y, float[N] z) <float s = {0.1}, int8 o = {5}, float t = {3}> {
        q = QuantizeLinear(x, s, o)
        y = Max(q, o)
        z = DequantizeLinear(q, t)
    }"""
    yield parsed(text, normal(rng, 50))


def blocked_weights(rng):
    for bits, has_zero in itertools.product((4, 8), (False, True)):
        weights = draw(rng, np.uint8, 6, 3, 2 * bits)
        zero = draw(rng, np.uint8, 6, 2 if bits == 4 else 3) if has_zero else None
        operands = Input(normal(rng, 2, 5, 40)), weights, normal(rng, 6, 3), zero
        yield single("com.microsoft.MatMulNBits", *operands, K=40, N=6, bits=bits, block_size=16)


def networks(rng):
    x = normal(rng, 4, 3, 12, 12)
    model = parsed(NETWORK).model
    for name, shape in NETWORK_WEIGHTS.items():
        model.graph.initializer.append(numpy_helper.from_array(normal(rng, *shape) / 3, name))
    types = quantization.QuantType.QUInt8, quantization.QuantType.QInt8
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "quantized.onnx")
        onnx.save(model, source)
        for form, kind, per_channel in itertools.product(quantization.QuantFormat, types, (0, 1)):
            samples = SimpleNamespace(get_next=[None, {"x": x}].pop)
            options = {"activation_type": kind, "per_channel": per_channel, "reduce_range": True}
            quantization.quantize_static(source, target, samples, quant_format=form, **options)
            yield Case(onnx.load(target), [x], "overall")
        for kind in types:
            quantization.quantize_dynamic(source, target, weight_type=kind, reduce_range=True)
            yield Case(onnx.load(target), [x], "overall")


GROUPS = [layers, elementwise, plain_arithmetic, blocked_weights, networks]
