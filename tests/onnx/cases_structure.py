"""Subgraphs, functions, sequences, and the ways in which tensors are stored."""

import itertools

import numpy as np
from case import Input, assemble, integers, normal, parsed
from onnx import helper, numpy_helper

NESTED_BRANCHES = """
g (bool outer, bool inner, float[N] x) => (float[M] y, float[1] z) <float[1] two = {2}> {
    doubled = Mul(x, two)
    y, z = If(outer) <
        then_branch = a () => (float[M] r, float[1] s) {
            r = If(inner) <
                then_branch = b () => (float[M] p) { p = Concat<axis = 0>(x, doubled) },
                else_branch = c () => (float[M] q) { q = Identity(doubled) }>
            s = Identity(two)
        },
        else_branch = d () => (float[M] t, float[1] u) { t = Neg(x) u = ReduceSum(x) }>
}"""

# The state grows, the body reads an outer value, and a scan output has open dimensions.
GROWING_LOOP = """
g (int64 limit, float[N, 2] x, float bound) => (float[M, 2] all, float[T, N, 2] steps) {
    yes = Constant<value = bool {1}>()
    all, steps = Loop(limit, yes, x) <
        body = b (int64 i, bool c, float[M, 2] old) => (bool on, float[K, 2] more, float[N, 2] s) {
            factor = Cast<to = 1>(i)
            s = Mul(x, factor)
            more = Concat<axis = 0>(old, s)
            on = Less(factor, bound)
        }>
}"""

NESTED_LOOPS = """
g (int64 count, float[3] x) => (float[3] y, float[A, 3] sums) {
    y, sums = Loop(count, , x) <
        body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w, float[3] row) {
            d = Identity(c)
            w = Loop(i, c, v) <
                body = e (int64 j, bool f, float[3] u) => (bool h, float[3] t) {
                    h = Identity(f)
                    t = Add(u, x)
                }>
            row = Neg(w)
        }>
}"""

SCAN = """
g (float[2] start, float[2, T] a, float[T, 2] b) => (float[2] end, float[2, T] p, float[T, 2] q) {
    end, p, q = Scan(start, a, b) <
        num_scan_inputs = 2, scan_input_axes = [1, 0], scan_input_directions = [0, 1],
        scan_output_axes = [-1, 0], scan_output_directions = [1, 0],
        body = s (float[2] sum, float[2] u, float[2] v) => (float[2] next, float[2] r, float[2] t) {
            product = Mul(u, v)
            next = Add(sum, product)
            r = Identity(next)
            t = Sub(u, start)
        }>
}"""

FUNCTIONS = """
g (float[2, N] x) => (float[2, N] y, float[2, N] z) <float low = {-0.25}> {
    y = local.Twice<slope = 0.5>(x, low)
    z = local.Layer(x)
}
<domain: "local", opset_import: ["": 21]>
Layer <slope: float = 0.125> (x, floor) => (y) {
    t = LeakyRelu<alpha: float = @slope>(x)
    y = Clip(t, floor)
}
<domain: "local", opset_import: ["": 21, "local": 1]>
Twice <slope> (x, floor) => (y) {
    t = local.Layer<slope: float = @slope>(x)
    y = local.Layer<slope: float = @slope>(t, floor)
}"""

SEQUENCES = """
g (float[N, 5] x) => (float[N, 4] y, int64 count) <int64 two = {2}, int64 last = {-1}> {
    parts = SplitToSequence<axis = 1>(x, two)
    tail = SequenceAt(parts, last)
    longer = SequenceInsert(parts, tail, last)
    shorter = SequenceErase(longer, last)
    fewer = SequenceErase(shorter, two)
    count = SequenceLength(longer)
    y = ConcatFromSequence<axis = 1>(fewer)
}"""

# How PyTorch writes a list that a loop appends to.
APPENDING_LOOP = """
g (int64 count, float[N, 3] x) => (
    float[N, T, 3] stacked, float[N, K] joined, float[N, 3] picked, int64 length, float[N, 3] end
) <int64 last = {-2}> {
    empty = SequenceEmpty()
    all, end = Loop(count, , empty, x) <
        body = b (int64 i, bool c, seq(float) old, float[N, 3] v) => (
            bool d, seq(float) more, float[N, 3] w
        ) {
            d = Identity(c)
            w = Add(v, x)
            more = SequenceInsert(old, w)
        }>
    stacked = ConcatFromSequence<axis = 1, new_axis = 1>(all)
    joined = ConcatFromSequence<axis = -1>(all)
    picked = SequenceAt(all, last)
    length = SequenceLength(all)
}"""

# How PyTorch writes unbind, and a loop over its parts. A branch in the loop reads them too.
UNBINDING = """
g (float[3, LENGTH, 2] x) => (float[A, B] last, float[C, D, E] joined, float[F, G] sum)
<int64 one = {1}, int64 end = {-1}> {
    parts = SplitToSequence<axis = -2, keepdims = 0>(x, one)
    kept = SplitToSequence<axis = 1>(x)
    last = SequenceAt(parts, end)
    joined = ConcatFromSequence<axis = 2>(kept)
    count = SequenceLength(parts)
    sum = Loop(count, , last) <
        body = b (int64 i, bool c, float[F, G] old) => (bool d, float[F, G] more) {
            d = Identity(c)
            is_early = Less(i, one)
            term = If(is_early) <
                then_branch = t () => (float[F, G] p) { p = SequenceAt(parts, i) },
                else_branch = e () => (float[F, G] r) { q = SequenceAt(parts, i) r = Neg(q) }>
            more = Sub(term, old)
        }>
}"""

# Outputs that are an input, a constant, and one value twice.
BARE_OUTPUTS = """
g (float[N] x) => (float[N] x, int64[2] c, float[N] y, float[N] z) <int64[2] c = {4, 5}> {
    y = Relu(x)
    z = Identity(y)
}"""


def branches(rng):
    for outer, inner in itertools.product((True, False), repeat=2):
        yield parsed(NESTED_BRANCHES, outer, inner, normal(rng, 3))


def loops(rng):
    for limit, bound in [(1, 9), (5, 9), (2**62, 10.5)]:
        yield parsed(GROWING_LOOP, limit, normal(rng, 3, 2), np.float32(bound))
    yield parsed(NESTED_LOOPS, 4, normal(rng, 3))
    yield parsed(NESTED_LOOPS, 0, normal(rng, 3))
    yield parsed(APPENDING_LOOP, 4, normal(rng, 2, 3))
    yield parsed(SCAN, normal(rng, 2), normal(rng, 2, 5), normal(rng, 5, 2))


def scopes(rng):
    yield parsed(FUNCTIONS, 4 * normal(rng, 2, 9))
    yield parsed(SEQUENCES, normal(rng, 3, 5))
    for length in "N", "4":
        yield parsed(UNBINDING.replace("LENGTH", length), normal(rng, 3, 4, 2))
    yield parsed(BARE_OUTPUTS, normal(rng, 3))


def storage(rng):
    """Names of four lengths put the weights at every alignment."""
    for padding, location in itertools.product(range(4), (None, "weights.bin")):
        names = [name + "_" * padding for name in ("table", "weights", "filter")]
        shapes = (80, 16), (16, 72), (16, 72, 1)
        operands = {name: normal(rng, *shape) for name, shape in zip(names, shapes, strict=True)}
        nodes = [
            helper.make_node("Gather", [names[0], "x"], ["rows"]),
            helper.make_node("MatMul", ["rows", names[1]], ["product"]),
            helper.make_node("Transpose", ["product"], ["signal"], perm=[0, 2, 1]),
            helper.make_node("Conv", ["signal", names[2]], ["y"]),
            helper.make_node("Neg", [names[padding % 3]], ["z"]),
        ]
        operands["x"] = Input(rng.integers(-80, 80, (2, 5)))
        options = {"save_as_external_data": True, "location": location} if location else {}
        yield assemble(nodes, operands, ["y", "z"], save_options=options)
    values = numpy_helper.from_array(normal(rng, 3), "sparse")
    for indices in integers(1, 4, 5), integers([0, 1], [1, 0], [1, 2]):
        nodes = [helper.make_node("Add", ["x", "sparse"], ["y"])]
        case = assemble(nodes, {"x": Input(normal(rng, 2, 3))}, ["y"])
        sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [2, 3])
        case.model.graph.sparse_initializer.append(sparse)
        yield case


GROUPS = [branches, loops, scopes, storage]
