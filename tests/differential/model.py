"""Builds small .tflite models, and lists the functions that make cases of them.

    @cases("ADD SUB", "float32 int8", count=10)
    def arithmetic(model, rng, op, kind):
        a, b = (model.input(*values.tensor(rng, kind, [2, 3])) for _ in range(2))
        model.apply(op, [a, b], kind, values.quant(rng, kind), AddOptions={"potScaleInt16": False})

A graph's outputs are, unless `output` names some, the results that no operator reads.
"""

from collections.abc import Callable
from dataclasses import dataclass

import flatbuffers
import numpy as np
from oracle import schema

CIRCLE_CODES = {"INSTANCE_NORM": -2, "GRU": -5, "RMS_NORM": -6, "ROPE": -7}
LARGEST_BYTE_CODE = 127
GENERATORS = []


@dataclass
class Generator:
    op: str
    kind: str
    count: int
    function: Callable


def cases(ops, kinds, count=8):
    """Has function(model, rng, op, kind) called `count` times for each operator and kind.

    Kinds are the words of docs/operators.md, where each one must have cases.
    """

    def register(function):
        for op in ops.split() if isinstance(ops, str) else ops:
            for kind in kinds.split() if isinstance(kinds, str) else kinds:
                GENERATORS.append(Generator(op, kind, count, function))
        return function

    return register


@dataclass
class Quant:
    """Scale and zero point are numbers, or lists along `axis`."""

    scale: object
    zero_point: object = 0
    axis: int = 0


class RawOptions:
    """An option table that TensorFlow's schema lacks: a (builder type, value) for each slot."""

    def __init__(self, tag, *fields):
        self.tag, self.fields = tag, fields

    def Pack(self, builder):  # noqa: N802
        builder.StartObject(len(self.fields))
        for slot, (kind, value) in enumerate(self.fields):
            getattr(builder, f"Prepend{kind}Slot")(slot, value, None)
        return builder.EndObject()


def table(name, /, **fields):
    """One of the schema's tables, with its fields named as its Python classes name them."""
    result = getattr(schema, f"{name}T")()
    for field, value in fields.items():
        if not hasattr(result, field):
            raise AttributeError(f"{name} has no field {field}")
        setattr(result, field, value)
    return result


def type_code(dtype):
    """For options. Besides numpy's types there are "int4" and "resource"."""
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return getattr(schema.TensorType, name.upper())


def quantization_table(quant):
    scales = np.atleast_1d(np.asarray(quant.scale, np.float32))
    zero_points = np.broadcast_to(np.asarray(quant.zero_point, np.int64), scales.shape).copy()
    return table(
        "QuantizationParameters", scale=scales, zeroPoint=zero_points, quantizedDimension=quant.axis
    )


def pack_nibbles(array):
    nibbles = np.append(array.ravel(), [0] * (array.size % 2)).astype(np.int8).view(np.uint8) & 15
    return nibbles[0::2] | nibbles[1::2] << 4


class Graph:
    """A subgraph. Tensors are their indices; None is an absent input."""

    def __init__(self, model):
        self.model, self.index = model, len(model.graphs)
        self.tensors, self.operators, self.inputs, self.outputs = [], [], [], []
        self.input_arrays = []
        model.graphs.append(self)

    def tensor(self, dtype, quant=None, shape=(), **fields):
        """A result or an intermediate. Most operators need no declared shape."""
        tensor = table("Tensor", name=f"t{len(self.tensors)}", type=type_code(dtype), **fields)
        tensor.shape = np.array(shape, np.int32)
        tensor.quantization = quant and quantization_table(quant)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def input(self, array, quant=None, free=()):
        """With the model's `steps` set, the array has a leading axis for them.

        The axes in `free` are declared as 1, and resized when the model runs.
        """
        array = np.asarray(array, order="C")
        shape = array.shape[1:] if self.model.steps and self is self.model else array.shape
        declared = [1 if axis in free else size for axis, size in enumerate(shape)]
        signature = [-1 if axis in free else size for axis, size in enumerate(shape)]
        self.input_arrays.append(array)
        self.inputs.append(
            self.tensor(array.dtype, quant, declared, shapeSignature=signature if free else None)
        )
        return self.inputs[-1]

    def constant(self, array, quant=None, dtype=None):
        """`dtype` may be "int4", for an int8 array."""
        array = np.asarray(array, order="C")
        data = pack_nibbles(array) if dtype == "int4" else array.ravel().view(np.uint8)
        self.model.buffers.append(table("Buffer", data=data if data.size else None))
        buffer = len(self.model.buffers) - 1
        return self.tensor(dtype or array.dtype, quant, array.shape, buffer=buffer)

    def int32(self, integers):
        return self.constant(np.array(integers, np.int32))

    def variable(self, dtype, shape, quant=None):
        return self.tensor(dtype, quant, shape, isVariable=True)

    def output(self, *tensors):
        self.outputs += tensors

    def add(self, op, inputs, outputs, intermediates=(), custom=None, version=1, **options):
        """Options are one keyword, the table's name, with a dictionary; or raw=RawOptions(...).

        An operator with `custom` bytes for its options is a custom one.
        """
        operator = table(
            "Operator",
            opcodeIndex=self.model.opcode(op, custom is not None, version),
            inputs=[-1 if tensor is None else tensor for tensor in inputs],
            outputs=list(outputs),
            intermediates=list(intermediates),
            customOptions=np.frombuffer(custom, np.uint8) if custom else None,
        )
        for name, fields in options.items():
            if name == "raw":
                operator.builtinOptionsType, operator.builtinOptions = fields.tag, fields
            elif hasattr(schema.BuiltinOptions, name):
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
                operator.builtinOptions = table(name, **fields)
            else:
                operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
                operator.builtinOptions2 = table(name, **fields)
        self.operators.append(operator)

    def apply(self, op, inputs, dtype, quant=None, shape=(), **options):
        """Adds an operator with one result, and returns that."""
        result = self.tensor(dtype, quant, shape)
        self.add(op, inputs, [result], **options)
        return result

    def subgraph_table(self):
        read = {tensor for operator in self.operators for tensor in operator.inputs}
        results = [tensor for operator in self.operators for tensor in operator.outputs]
        outputs = self.outputs or [tensor for tensor in results if tensor not in read]
        return table(
            "SubGraph",
            tensors=self.tensors,
            inputs=self.inputs,
            outputs=outputs,
            operators=self.operators,
        )


class Model(Graph):
    """The main graph, and how to judge its outputs. Graph(model) adds a subgraph."""

    def __init__(self):
        self.graphs, self.opcodes, self.buffers = [], [], [table("Buffer")]
        self.identifier = b"TFL3"
        self.steps = 0  # if not 0, it runs so many times, keeping its state
        self.tolerance = 1e-3  # of floats, relative to the largest magnitude
        self.slack = 0  # of integers; only for a documented exception
        self.expected = None
        self.error = None  # a pattern in the message with which isonn must fail
        super().__init__(self)

    def expect(self, *arrays):
        """Gives the right outputs, where TensorFlow has none or is known to be wrong."""
        self.expected = [np.asarray(array) for array in arrays]

    def opcode(self, op, is_custom, version):
        if not is_custom and op in CIRCLE_CODES:
            self.identifier, code = b"CIR0", CIRCLE_CODES[op]
        else:
            code = getattr(schema.BuiltinOperator, "CUSTOM" if is_custom else op)
        self.opcodes.append(
            table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, LARGEST_BYTE_CODE),
                customCode=op if is_custom else None,
                version=version,
            )
        )
        return len(self.opcodes) - 1

    def content(self):
        model = table("Model", version=3, operatorCodes=self.opcodes, buffers=self.buffers)
        model.subgraphs = [graph.subgraph_table() for graph in self.graphs]
        builder = flatbuffers.Builder(4096)
        builder.Finish(model.Pack(builder), self.identifier)
        return bytes(builder.Output())
