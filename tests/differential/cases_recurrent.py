"""LSTM, RNN, SVDF and circle's GRU. Each model runs several times, so that its state counts."""

import numpy as np
import values
from model import Quant, RawOptions, cases
from values import integer, one_in, pick
from weights import DYNAMIC_RANGE_TOLERANCE

TANH = 4
RUNS = 3
GRU_OPTIONS = 251


class Layer:
    """The sizes and tensors of one case. Its weights keep sums near 1."""

    plainest = values.NONE
    may_merge = may_have_two_inputs = True

    def __init__(self, model, rng, kind, time_major=None):
        self.model, self.rng, self.kind = model, rng, kind
        self.batch, self.depth = integer(rng, 1, 3), integer(rng, 2, 40)
        self.units = integer(rng, 3, 36)
        steps = integer(rng, 1, 4)
        self.leading = {None: [self.batch], True: [steps, self.batch], False: [self.batch, steps]}[
            time_major
        ]
        model.steps = RUNS
        if kind == "dynamic-range":
            model.tolerance = DYNAMIC_RANGE_TOLERANCE

    def input(self, depth, quant=None):
        dtype = "int8" if quant else "float32"
        return self.model.input(values.array(self.rng, dtype, [RUNS, *self.leading, depth]), quant)

    def floats(self, *sizes):
        return self.model.constant(values.array(self.rng, "float32", sizes, -1, 1))

    def integers(self, dtype, sizes, largest, steps=None):
        steps = steps or np.iinfo(dtype).max
        array = values.array(self.rng, dtype, sizes, -steps, steps)
        return self.model.constant(array, Quant(largest * self.rng.uniform(0.7, 1.3) / steps))

    def weights(self, *sizes):
        limit = np.sqrt(sizes[-1]) ** -1
        if self.kind == "float32":
            return self.model.constant(values.array(self.rng, "float32", sizes, -limit, limit))
        return self.integers("int8", sizes, limit)

    def state(self, size, dtype="float32", quant=None):
        return self.model.variable(dtype, [self.batch, size], quant)

    def options(self, **more):
        activation = pick(self.rng, TANH, TANH, values.activation(self.rng) or self.plainest)
        asymmetric = one_in(self.rng, 2)
        return {
            "fusedActivationFunction": activation,
            "asymmetricQuantizeInputs": asymmetric,
        } | more

    def rnn(self):
        units = self.units
        matrices = [self.weights(units, self.depth), self.weights(units, units)]
        return [*matrices, self.floats(units), self.state(units)]


class Lstm(Layer):
    plainest = TANH  # with no activation, TensorFlow reads stale scratch memory

    def __init__(self, *arguments):
        super().__init__(*arguments)
        rng = self.rng
        self.is_integer = self.kind == "int8"
        self.coupled, self.peeps, self.projects = (one_in(rng, 3) for _ in range(3))
        # With both, TensorFlow's integer kernel takes the peephole's length from the projection.
        is_narrower = self.projects and not (self.is_integer and self.peeps)
        self.outputs = integer(rng, 2, self.units) if is_narrower else self.units
        self.clips = {"cellClip": pick(rng, 0, 0.8, 10), "projClip": pick(rng, 0, 0.4)}

    def gates(self, make, count=4):
        return [None if gate == 0 and self.coupled else make() for gate in range(count)]

    def bias(self, size):
        return self.integers("int32", [size], 1, 8000) if self.is_integer else self.floats(size)

    def peephole(self):
        return (
            self.integers("int16", [self.units], 1) if self.is_integer else self.weights(self.units)
        )

    def norm(self):
        return (
            self.integers("int16", [self.units], 1) if self.is_integer else self.floats(self.units)
        )

    def parameters(self):
        units, outputs = self.units, self.outputs
        return [
            *self.gates(lambda: self.weights(units, self.depth)),
            *self.gates(lambda: self.weights(units, outputs)),
            *self.gates(self.peephole if self.peeps else lambda: None, 3),
            *self.gates(lambda: self.bias(units)),
            self.weights(outputs, units) if self.projects else None,
            self.bias(outputs) if self.projects and one_in(self.rng, 2) else None,
        ]


def lstm_options(layer, op, time_major):
    if op == "LSTM":
        return {"LSTMOptions": layer.options(**layer.clips)}
    return {"UnidirectionalSequenceLSTMOptions": layer.options(**layer.clips, timeMajor=time_major)}


@cases("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "float32 dynamic-range", count=14)
def lstm(model, rng, op, kind):
    time_major = None if op == "LSTM" else one_in(rng, 2)
    layer = Lstm(model, rng, kind, time_major)
    inputs = [layer.input(layer.depth), *layer.parameters()]
    inputs += [layer.state(layer.outputs), layer.state(layer.units)]
    inputs += pick(rng, [], [None] * 4, layer.gates(layer.norm))
    model.apply(op, inputs, "float32", **lstm_options(layer, op, time_major))


@cases("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "int8", count=24)
def integer_lstm(model, rng, op, kind):
    time_major = None if op == "LSTM" else one_in(rng, 2)
    layer = Lstm(model, rng, kind, time_major)
    hidden = Quant(rng.uniform(0.5, 2) / 128, integer(rng, -30, 30))
    product = Quant(rng.uniform(0.5, 2) / 128, integer(rng, -30, 30)) if layer.projects else hidden
    cell = Quant(2.0 ** integer(rng, -15, -9))
    inputs = [layer.input(layer.depth, values.quant(rng, kind, 5)), *layer.parameters()]
    inputs += [layer.state(layer.outputs, kind, hidden), layer.state(layer.units, "int16", cell)]
    inputs += layer.gates(layer.norm) if one_in(rng, 3) else [None] * 4
    inner = [model.tensor("int16", values.quant(rng, "int16", 16), [0]) for _ in range(4)]
    inner.append(model.tensor(kind, product, [0]))
    model.apply(
        op, inputs, kind, hidden, intermediates=inner, **lstm_options(layer, op, time_major)
    )


@cases("UNIDIRECTIONAL_SEQUENCE_LSTM", "float32", count=2)
def diagonal_lstm(model, rng, op, kind):
    layer = Lstm(model, rng, kind, True)
    layer.projects, layer.outputs = False, layer.units
    inputs = [layer.input(layer.depth), *layer.parameters()]
    inputs[5:9] = layer.gates(lambda: layer.floats(layer.units))
    inputs += [layer.state(layer.units), layer.state(layer.units)]
    options = layer.options(timeMajor=True, diagonalRecurrentTensors=True)
    model.apply(op, inputs, kind, UnidirectionalSequenceLSTMOptions=options)


@cases("LSTM", "float32", count=3)
def basic_lstm(model, rng, op, kind):
    layer = Layer(model, rng, kind)
    units = layer.units
    x, weights = layer.input(layer.depth), layer.weights(4 * units, layer.depth + units)
    inputs = [x, layer.state(units), weights, layer.floats(4 * units), layer.state(units)]
    outputs = [model.tensor(kind) for _ in range(4)]
    model.add(op, inputs, outputs, LSTMOptions={"kernelType": 1, "fusedActivationFunction": TANH})
    model.output(*outputs[:2])


def add_both(layer, op, inputs, make_aux_weights, name, **more):
    """The auxiliary input is absent, has weights, or is the backward direction's own input."""
    has_weights, merges = one_in(layer.rng, 3), layer.may_merge and one_in(layer.rng, 2)
    has_aux = has_weights or (layer.may_have_two_inputs and one_in(layer.rng, 2))
    aux = layer.input(layer.depth) if has_aux else None
    weights = make_aux_weights(
        lambda: layer.weights(layer.units, layer.depth) if has_weights else None
    )
    outputs = [layer.model.tensor("float32") for _ in range(1 if merges else 2)]
    options = {name: layer.options(mergeOutputs=merges, **more)}
    layer.model.add(op, [*inputs, aux, *weights], outputs, **options)


@cases("BIDIRECTIONAL_SEQUENCE_LSTM", "float32 dynamic-range", count=10)
def bidirectional_lstm(model, rng, op, kind):
    time_major = one_in(rng, 2)
    layer = Lstm(model, rng, kind, time_major)
    inputs = [layer.input(layer.depth), *layer.parameters(), *layer.parameters()]
    inputs += [layer.state(size) for size in [layer.outputs, layer.units] * 2]

    def aux_weights(make):
        return layer.gates(make) + layer.gates(make)

    # In batch-major order, TensorFlow looks for a merged layer's states at the wrong stride.
    layer.may_merge = time_major or layer.batch == 1
    name = "BidirectionalSequenceLSTMOptions"
    add_both(layer, op, inputs, aux_weights, name, timeMajor=time_major, **layer.clips)


@cases("RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN", "float32 dynamic-range")
def rnn(model, rng, op, kind):
    time_major = None if op == "RNN" else one_in(rng, 2)
    if op == "BIDIRECTIONAL_SEQUENCE_RNN" and kind == "dynamic-range":
        time_major = False  # otherwise TensorFlow runs the whole sequence once for each step
    layer = Layer(model, rng, kind, time_major)
    inputs = [layer.input(layer.depth), *layer.rnn()]
    if op == "RNN":
        model.apply(op, inputs, "float32", RNNOptions=layer.options())
    elif op == "UNIDIRECTIONAL_SEQUENCE_RNN":
        model.apply(op, inputs, "float32", SequenceRNNOptions=layer.options(timeMajor=time_major))
    else:
        inputs += layer.rnn()
        layer.may_have_two_inputs = time_major  # otherwise TensorFlow ignores the second
        name = "BidirectionalSequenceRNNOptions"
        add_both(layer, op, inputs, lambda make: [make(), make()], name, timeMajor=time_major)


@cases("SVDF", "float32 dynamic-range int8")
def svdf(model, rng, op, kind):
    layer = Layer(model, rng, kind)
    rank, memory = integer(rng, 1, 3), integer(rng, 1, 9)
    filters = layer.units * rank
    options = layer.options(rank=rank)
    inputs = [
        layer.input(layer.depth, values.quant(rng, kind, 4)),
        layer.weights(filters, layer.depth),
    ]
    if kind == "int8":
        options["fusedActivationFunction"] = values.RELU
        inputs += [layer.integers("int16", [filters, memory], 1, 2000)]
        inputs += [layer.integers("int32", [layer.units], 1, 10**6)]
        inputs += [layer.state(filters * memory, "int16", values.quant(rng, "int16", 8))]
    else:
        inputs += [layer.weights(filters, memory), pick(rng, None, layer.floats(layer.units))]
        inputs += [layer.state(filters * memory)]
    dtype = "int8" if kind == "int8" else "float32"
    model.apply(op, inputs, dtype, values.quant(rng, kind, 8), SVDFOptions=options)


@cases("GRU", "float32")
def gru(model, rng, op, kind):
    """TensorFlow lacks circle's operators."""
    steps, batch, depth, units = (integer(rng, low, 5) for low in (2, 1, 1, 1))
    shapes = [3 * units, depth], [3 * units], [3 * units, units], [3 * units], [batch, units]
    arrays = [values.array(rng, kind, sizes) for sizes in shapes]
    weights, bias, recurrent, recurrent_bias, hidden = arrays
    x, results = values.array(rng, kind, [steps, batch, depth]), []
    for step in x:
        fresh = np.split(step @ weights.T + bias, 3, 1)
        old = np.split(hidden @ recurrent.T + recurrent_bias, 3, 1)
        update, reset = (1 / (1 + np.exp(-fresh[gate] - old[gate])) for gate in range(2))
        hidden = update * hidden + (1 - update) * np.tanh(fresh[2] + reset * old[2])
        results.append(hidden)
    gives_steps = one_in(rng, 2)
    options = RawOptions(GRU_OPTIONS, ("Int8", 0), ("Bool", gives_steps), ("Bool", one_in(rng, 2)))
    expected = np.stack(results) if gives_steps else pick(rng, hidden, hidden[None])
    inputs = [model.input(x), *map(model.constant, arrays)]
    model.apply(op, inputs, kind, shape=expected.shape, raw=options)
    model.expect(expected)
