"""Subgraphs, variables and sparse constants."""

import numpy as np
import values
from model import Graph, cases, table
from oracle import schema
from values import integer, one_in, pick


def binary_graph(model, op, array):
    graph = Graph(model)
    graph.apply(op, [graph.input(array), graph.input(array)], array.dtype, shape=array.shape)
    return graph.index


def operands(rng, kind):
    sizes = values.shape(rng, 1, 4)
    return [values.array(rng, kind, sizes, -50, 50) for _ in range(2)]


@cases("IF", "float32 int32")
def branch(model, rng, op, kind):
    a, b = operands(rng, kind)
    options = {
        "thenSubgraphIndex": binary_graph(model, "ADD", a),
        "elseSubgraphIndex": binary_graph(model, "MUL", a),
    }
    condition = pick(rng, model.input, model.constant)(np.array([one_in(rng, 2)]))
    inputs = [condition, model.input(a), model.input(b)]
    model.apply(op, inputs, kind, shape=a.shape, IfOptions=options)


def counting_loop(model, rng, declare, step):
    """Loops over a counter and a value, which declare(graph) makes and step(graph, it) renews."""
    start = np.array([0], np.int32)
    condition, body = Graph(model), Graph(model)
    counter = condition.input(start)
    declare(condition)
    condition.apply("LESS", [counter, condition.int32([integer(rng, 0, 4)])], "bool", shape=[1])
    counter = body.apply("ADD", [body.input(start), body.int32([1])], "int32", shape=[1])
    body.output(counter, step(body, declare(body)))
    options = {"condSubgraphIndex": condition.index, "bodySubgraphIndex": body.index}
    return model.int32(start), options


@cases("WHILE", "float32 int32")
def loop(model, rng, op, kind):
    x, _ = operands(rng, kind)
    grows = one_in(rng, 2)

    def step(body, value):
        if grows:
            return body.apply("CONCATENATION", [value, value], kind, ConcatenationOptions={})
        return body.apply("ADD", [value, value], kind, shape=x.shape)

    counter, options = counting_loop(model, rng, lambda graph: graph.input(x), step)
    outputs = [model.tensor("int32", shape=[1]), model.tensor(kind, shape=x.shape)]
    model.add(op, [counter, model.input(x)], outputs, WhileOptions=options)


@cases("STABLEHLO_COMPOSITE", "float32", count=4)
def composite(model, rng, op, kind):
    a, b = operands(rng, kind)
    options = {"name": "test.sub", "decompositionSubgraphIndex": binary_graph(model, "SUB", a)}
    inputs = [model.input(a), model.input(b)]
    model.apply(op, inputs, kind, shape=a.shape, StableHLOCompositeOptions=options)
    model.expect(a - b)


def handle(graph):
    return graph.apply("VAR_HANDLE", [], "resource", VarHandleOptions={"sharedName": "total"})


def initialize(model, start, quant=None):
    setup = Graph(model)
    setup.add("ASSIGN_VARIABLE", [handle(setup), setup.constant(start, quant)], [])
    model.add("CALL_ONCE", [], [], CallOnceOptions={"initSubgraphIndex": setup.index})


@cases("VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE CALL_ONCE", "float32 int8 int32", count=2)
def running_total(model, rng, op, kind):
    model.steps = 3
    start, quant = (
        values.array(rng, kind, values.shape(rng, 0, 3), -20, 20),
        values.quant(rng, kind),
    )
    initialize(model, start, quant)
    variable = handle(model)
    x = model.input(values.array(rng, kind, [model.steps, *start.shape], -20, 20), quant)
    before = model.apply("READ_VARIABLE", [variable], kind, quant, start.shape)
    total = model.apply("ADD", [before, x], kind, quant, start.shape, AddOptions={})
    model.add("ASSIGN_VARIABLE", [variable, total], [])
    model.output(before, model.apply("READ_VARIABLE", [variable], kind, quant, start.shape))


@cases("WHILE", "float32", count=4)
def variable_in_loop(model, rng, op, kind):
    model.steps = 2
    start, _ = operands(rng, kind)
    initialize(model, start)

    def declare(graph):
        graph.inputs.append(graph.tensor("resource"))
        return graph.inputs[-1]

    def step(body, variable):
        value = body.apply("READ_VARIABLE", [variable], kind, shape=start.shape)
        doubled = body.apply("ADD", [value, value], kind, shape=start.shape)
        body.add("ASSIGN_VARIABLE", [variable, doubled], [])
        return variable

    counter, options = counting_loop(model, rng, declare, step)
    outputs = [model.tensor("int32", shape=[1]), model.tensor("resource")]
    model.add(op, [counter, handle(model)], outputs, WhileOptions=options)
    value = model.apply("READ_VARIABLE", [outputs[1]], kind, shape=start.shape)
    x = model.input(values.array(rng, kind, [model.steps, *start.shape]))
    model.output(model.apply("ADD", [value, x], kind, shape=start.shape))


def sparse_constant(model, rng, dense, block, quant):
    """Stores the blocks that are not all zeros, with compressed columns of blocks."""
    rows, columns = dense.shape[0] // block[0], dense.shape[1] // block[1]
    blocks = dense.reshape(rows, block[0], columns, block[1]).swapaxes(1, 2)
    is_kept = blocks.any((2, 3))
    vector, dtype = pick(rng, ("Int32", np.int32), ("Uint16", np.uint16), ("Uint8", np.uint8))
    tag = getattr(schema.SparseIndexVector, f"{vector}Vector")
    segments = np.cumsum([0, *is_kept.sum(1)]).astype(dtype)
    compressed = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=tag,
        arraySegments=table(f"{vector}Vector", values=segments),
        arrayIndicesType=tag,
        arrayIndices=table(f"{vector}Vector", values=np.nonzero(is_kept)[1].astype(dtype)),
    )
    cut = [axis for axis in range(2) if block[axis] > 1]
    levels = [table("DimensionMetadata", denseSize=n) for n in (rows, *(block[a] for a in cut))]
    levels.insert(1, compressed)
    index = model.constant(blocks[is_kept], quant)
    model.tensors[index].shape = list(dense.shape)
    model.tensors[index].sparsity = table(
        "SparsityParameters",
        traversalOrder=list(range(len(levels))),
        blockMap=cut,
        dimMetadata=levels,
    )
    return index


@cases("DENSIFY", "float32 float16 int8")
def densify(model, rng, op, kind):
    block, counts = [integer(rng, 1, 4) for _ in range(2)], values.shape(rng, 2, 2)
    is_kept = rng.random(counts) < 0.5
    is_kept[0, 0] = True
    mask = np.kron(is_kept, np.ones(block))
    dense = (values.array(rng, kind, mask.shape, 1, 100) * mask).astype(kind)
    quant = values.quant(rng, kind)
    model.apply(op, [sparse_constant(model, rng, dense, block, quant)], kind, quant, dense.shape)
