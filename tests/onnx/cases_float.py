"""Combinations of attributes that the ONNX project's tests leave out."""

import itertools

import numpy as np
from case import Input, integers, normal, single

EQUATIONS = {
    "bhid,bhjd->bhij": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "bij, jk , kl -> lbi": [(2, 3, 4), (4, 5), (5, 2)],
    "...ij,...jk": [(2, 1, 3, 4), (1, 3, 4, 2)],
    "i,j->ij": [(3,), (4,)],
    "iji->j": [(3, 2, 3)],
    "ijik,kl->li": [(3, 2, 3, 4), (4, 2)],
    "abc,cb": [(2, 3, 4), (4, 3)],
    "a...b->...a": [(2, 3, 4, 5)],
    "bnhw,bn->bnhw": [(2, 3, 4, 5), (2, 3)],
    "ij,ij->": [(3, 4), (3, 4)],
}


def einsum(rng):
    for equation, shapes in EQUATIONS.items():
        yield single("Einsum", *(Input(normal(rng, *s)) for s in shapes), equation=equation)


def matmul(rng):
    shapes = [(4,), (3, 4), (2, 1, 3, 4)], [(4,), (4, 5), (3, 4, 5)]
    for a, b, is_stored in itertools.product(*shapes, (False, True)):
        weights = normal(rng, *b)
        yield single("MatMul", Input(normal(rng, *a)), weights if is_stored else Input(weights))
    for bias, alpha, transposed in itertools.product([(5,), (1, 5), (3, 1), ()], (1, 2), (0, 1)):
        operands = Input(normal(rng, 3, 4)), normal(rng, *[(4, 5), (5, 4)][transposed])
        yield single("Gemm", *operands, normal(rng, *bias), alpha=alpha * 1.0, transB=transposed)


def draw_window(rng, axes):
    kernel = rng.integers(2, 4, axes)
    pads = rng.integers(0, np.tile(kernel, 2))
    return {"kernel_shape": kernel, "strides": rng.integers(1, 4, axes), "pads": pads}


def convolutions(rng):
    for axes, group, padding in itertools.product((1, 2, 3), (1, 2), (None, "UPPER", "LOWER")):
        window = draw_window(rng, axes) | {"group": group}
        if padding:
            window |= {"auto_pad": f"SAME_{padding}", "pads": None}
            window["strides"] = np.minimum(window["strides"], window["kernel_shape"])
        else:
            window["dilations"] = rng.integers(1, 3, axes)
        x, kernel = Input(normal(rng, 2, 4, *rng.integers(5, 9, axes))), window["kernel_shape"]
        yield single("Conv", x, normal(rng, 6, 4 // group, *kernel), normal(rng, 6), **window)
        operands = x, normal(rng, 4, 6 // group, *kernel), normal(rng, 6)
        extra = None if padding else rng.integers(0, window["strides"])
        yield single("ConvTranspose", *operands, output_padding=extra, **window)


def pools(rng):
    for axes, ceil_mode, counts in itertools.product((1, 2, 3), (0, 1), (0, 1)):
        x = Input(normal(rng, 2, 3, *rng.integers(5, 9, axes)))
        window = draw_window(rng, axes) | {"ceil_mode": ceil_mode}
        yield single("AveragePool", x, count_include_pad=counts, **window)
        yield single("LpPool", x, p=2 + counts, **window)
        yield single("MaxPool", x, outputs=range(1 + counts), **window)
    yield single("GlobalLpPool", Input(normal(rng, 2, 3, 4, 5)), p=3)


def resizes(rng):
    x = Input(normal(rng, 2, 3, 5, 7))
    for mode, scales in itertools.product(("nearest", "linear"), [(2, 3), (0.6, 0.5), (1.5, 0.6)]):
        yield single("Resize", x, np.float32([1, 1, *scales]), mode=mode, opset=10)
    yield single("Upsample", x, scales=[1.0, 1.0, 2.0, 1.5], mode="linear", opset=7)
    transformations = "half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"
    for mode, name in itertools.product(("nearest", "linear", "cubic"), transformations):
        attributes = {"mode": mode, "coordinate_transformation_mode": name}
        yield single("Resize", x, None, None, integers(2, 3, 12, 4), **attributes)
    yield single("Resize", Input(normal(rng, 2, 3, 5)), None, np.float32([1, 1, 2]), mode="linear")


def recurrent(rng):
    activations = {
        "RNN": ["LeakyRelu"],
        "GRU": ["HardSigmoid", "Softsign"],
        "LSTM": ["HardSigmoid", "Elu", "Softsign"],
    }
    directions = {"forward": 1, "reverse": 1, "bidirectional": 2}
    for op, direction, is_unusual in itertools.product(activations, directions, (False, True)):
        count, rows = directions[direction], {"RNN": 5, "GRU": 15, "LSTM": 20}[op]
        weights = [normal(rng, count, *shape) for shape in [(rows, 4), (rows, 5), (2 * rows,)]]
        lengths = Input(np.int32([6, 2, 4])) if is_unusual else None
        states = [Input(normal(rng, count, 3, 5)) for _ in range(1 + (op == "LSTM"))]
        peepholes = [normal(rng, count, 15)] if op == "LSTM" else []
        attributes = {"hidden_size": 5, "direction": direction}
        if is_unusual:
            attributes |= {"activations": activations[op] * count, "clip": 2.5}
            attributes |= {"GRU": {"linear_before_reset": 1}, "LSTM": {"input_forget": 1}}.get(
                op, {}
            )
            alphas = {"RNN": [0.1], "GRU": [0.3], "LSTM": [0.3, 0.9]}[op]
            attributes |= {"activation_alpha": alphas * count, "activation_beta": [0.4] * count}
        operands = Input(normal(rng, 6, 3, 4)), *weights, lengths, *states, *peepholes
        yield single(op, *operands, outputs=range(1 + len(states)), **attributes)


def old_opsets(rng):
    x = Input(normal(rng, 2, 3, 4))
    for op, axis in itertools.product(("Softmax", "LogSoftmax", "Hardmax"), (0, 1, -2)):
        yield single(op, x, axis=axis, opset=11)
    yield single("Slice", x, starts=[1, -3], ends=[9, -1], axes=[1, 2], opset=9)
    yield single("Pad", x, pads=[0, 1, -1, 0, 2, 1], value=1.5, opset=7)
    yield single("Clip", x, min=-0.5, opset=7)
    yield single("Split", x, axis=2, split=[1, 3], outputs=(0, 1), opset=11)
    yield single("TopK", x, k=2, outputs=(0, 1), opset=9)
    yield single("ReduceLogSumExp", x, axes=[0, 2], keepdims=0, opset=11)
    statistics = [np.abs(normal(rng, 3, 4)) for _ in range(4)]
    yield single("BatchNormalization", x, *statistics, spatial=0, opset=7)


def signals(rng):
    x = Input(normal(rng, 2, 90, 1))
    yield single("STFT", x, np.array(7), normal(rng, 20), np.array(20))
    yield single("STFT", Input(normal(rng, 2, 90, 2)), np.array(16), None, np.array(32), onesided=0)
    yield single("DFT", Input(normal(rng, 2, 6, 5, 2)), None, Input(np.array(-3)), inverse=1)


def deformable(rng):
    x, weights, offsets = normal(rng, 2, 4, 6, 7), normal(rng, 6, 2, 3, 2), normal(rng, 2, 24, 3, 6)
    operands = Input(x), weights, Input(offsets), normal(rng, 6), Input(normal(rng, 2, 12, 3, 6))
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    yield single("DeformConv", *operands, group=2, offset_group=2, opset=22, **window)


def microsoft(rng):
    x, other = Input(normal(rng, 2, 5, 8)), Input(normal(rng, 2, 5, 8))
    a, b, c = (normal(rng, 8) for _ in range(3))
    for op, operands in {"Gelu": [], "FastGelu": [a], "BiasGelu": [a], "QuickGelu": []}.items():
        yield single(f"com.microsoft.{op}", x, *operands)
    yield single("com.microsoft.SkipLayerNormalization", x, other, a, b, c, outputs=(0, 3))
    yield single("com.microsoft.SkipSimplifiedLayerNormalization", x, other, a, b, outputs=(0, 3))
    yield single("com.microsoft.FusedMatMul", x, other, transB=1, alpha=0.5)
    operands = Input(normal(rng, 3, 4)), normal(rng, 4, 8), a
    yield single("com.microsoft.FusedGemm", *operands, activation="LeakyRelu", activation_alpha=0.3)
    operands = Input(normal(rng, 1, 2, 5, 5)), normal(rng, 8, 2, 3, 3), a
    yield single(
        "com.microsoft.FusedConv", *operands, activation="Clip", activation_params=[0.0, 2.0]
    )
    grid = Input(normal(rng, 1, 3, 4, 2))
    yield single("com.microsoft.GridSample", operands[0], grid, mode="bicubic")
    seen = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
    for mask, causal in itertools.product((None, np.int32([3, 5]), seen), (0, 1)):
        rest = normal(rng, 24), None if mask is None else Input(mask)
        attributes = {"num_heads": 2, "unidirectional": causal}
        yield single("com.microsoft.Attention", x, normal(rng, 8, 24), *rest, **attributes)
        yield single("com.microsoft.MultiHeadAttention", x, other, other, *rest, **attributes)
    words = Input(rng.integers(0, 9, (2, 5), np.int32))
    operands = words, Input(seen), normal(rng, 9, 8), normal(rng, 7, 8), normal(rng, 2, 8), a, b
    yield single("com.microsoft.EmbedLayerNormalization", *operands, Input(seen), outputs=(0, 1))


GROUPS = [
    einsum,
    matmul,
    convolutions,
    pools,
    resizes,
    recurrent,
    old_opsets,
    signals,
    deformable,
    microsoft,
]
