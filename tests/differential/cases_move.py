"""Operators that move elements along regular paths."""

import numpy as np
import values
from cases_reshape import NUMBERS, PLAIN, any_axis, parameter, source
from model import Quant, cases
from values import integer, one_in, pick


def index_type(rng):
    return pick(rng, np.int32, np.int64)


@cases("TRANSPOSE", PLAIN, count=5)
def transpose(model, rng, op, kind):
    sizes = values.shape(rng, 1, may_be_empty=True)
    x, quant = source(model, rng, kind, sizes)
    order = [axis - pick(rng, 0, 0, len(sizes)) for axis in rng.permutation(len(sizes))]
    model.apply(op, [x, model.int32(order)], kind, quant)


def parts_along(rng, sizes, axis):
    for _ in range(integer(rng, 1, 4)):
        part = list(sizes)
        part[axis] = integer(rng, 0, 20)
        yield part


@cases("CONCATENATION", PLAIN, count=8)
def concatenate(model, rng, op, kind):
    """Of the quantized types, TensorFlow rescales only uint8."""
    sizes, quant = values.shape(rng, 1), values.quant(rng, kind)
    axis = any_axis(rng, len(sizes))
    inputs = []
    for part in parts_along(rng, sizes, axis):
        array, own = values.tensor(rng, kind, part)
        inputs.append(model.input(array, own if kind == "uint8" and one_in(rng, 2) else quant))
    model.apply(op, inputs, kind, quant, ConcatenationOptions={"axis": axis})


@cases("CONCATENATION", "float32 int32", count=1)
def concatenate_scalars(model, rng, op, kind):
    arrays = [values.array(rng, kind, []) for _ in range(3)]
    model.apply(op, [model.input(a) for a in arrays], kind, ConcatenationOptions={"axis": 0})
    model.expect(np.stack(arrays))


@cases("CONCATENATION PACK", "int8 int16", count=2)
def unequal_scales(model, rng, op, kind):
    """TensorFlow refuses these, or copies the stored values."""
    a, b = (values.array(rng, kind, [2, 37], -100, 100) for _ in range(2))
    inputs = [model.input(a, Quant(1)), model.input(b, Quant(0.25))]
    halved = np.trunc(b / 2 + np.copysign(0.5, b))
    parts = [np.clip(2 * a.astype(int), np.iinfo(kind).min, np.iinfo(kind).max), halved]
    if op == "PACK":
        model.apply(op, inputs, kind, Quant(0.5), PackOptions={"valuesCount": 2, "axis": 1})
        model.expect(np.stack(parts, 1).astype(kind))
    else:
        model.apply(op, inputs, kind, Quant(0.5), ConcatenationOptions={"axis": 1})
        model.expect(np.concatenate(parts, 1).astype(kind))


@cases("PACK", NUMBERS, count=4)
def pack(model, rng, op, kind):
    sizes, quant = values.shape(rng, 0, 5, may_be_empty=True), values.quant(rng, kind)
    inputs = [model.input(values.array(rng, kind, sizes), quant) for _ in range(integer(rng, 1, 4))]
    options = {"valuesCount": len(inputs), "axis": any_axis(rng, len(sizes) + 1)}
    model.apply(op, inputs, kind, quant, PackOptions=options)


@cases("UNPACK", "float32 int8 uint8 int16 int32 bool", count=4)
def unpack(model, rng, op, kind):
    sizes = values.shape(rng, 1)
    axis = any_axis(rng, len(sizes))
    x, quant = source(model, rng, kind, sizes)
    outputs = [model.tensor(kind, quant) for _ in range(sizes[axis])]
    model.add(op, [x], outputs, UnpackOptions={"num": sizes[axis], "axis": axis})


@cases("SPLIT SPLIT_V", NUMBERS, count=4)
def split(model, rng, op, kind):
    sizes = values.shape(rng, 1)
    axis, count = any_axis(rng, len(sizes)), integer(rng, 1, 4)
    lengths = [integer(rng, 0, 6) if op == "SPLIT_V" else sizes[axis] for _ in range(count)]
    sizes[axis] = sum(lengths)
    x, quant = source(model, rng, kind, sizes)
    outputs = [model.tensor(kind, quant) for _ in lengths]
    if op == "SPLIT":
        model.add(op, [model.int32(axis), x], outputs, SplitOptions={"numSplits": count})
        return
    if one_in(rng, 2):
        lengths[rng.integers(count)] = -1
    inputs = [x, parameter(model, rng, lengths, index_type(rng)), model.int32(axis)]
    model.add(op, inputs, outputs, SplitVOptions={"numSplits": count})


@cases("SLICE", PLAIN, count=5)
def slice_by_size(model, rng, op, kind):
    sizes, dtype = values.shape(rng, 1, 5, 7), index_type(rng)
    x, quant = source(model, rng, kind, sizes)
    starts = [integer(rng, 0, size - 1) for size in sizes]
    lengths = [pick(rng, -1, integer(rng, 0, n - at)) for n, at in zip(sizes, starts, strict=True)]
    lists = [parameter(model, rng, each, dtype) for each in (starts, lengths)]
    model.apply(op, [x, *lists], kind, quant)


@cases("SLICE", "float32", count=1)
def slice_past_the_end(model, rng, op, kind):
    x, start = model.input(np.zeros(4, kind)), model.input(np.array([3], np.int32))
    model.apply(op, [x, start, model.int32([2])], kind)
    model.error = "2 positions from 3 do not fit in a length of 4"


def slice_entries(rng, sizes):
    """The start, end, step and masks of each entry."""
    ellipsis = integer(rng, 0, len(sizes)) if one_in(rng, 3) else None
    axis, added = 0, 0
    while axis < len(sizes) or ellipsis == axis:
        if ellipsis == axis:
            axis, ellipsis = integer(rng, min(axis + 1, len(sizes)), len(sizes)), -1
            yield 0, 0, 1, {"ellipsisMask"}
        elif len(sizes) + added < 5 and one_in(rng, 6):
            added += 1
            yield 0, 0, 1, {"newAxisMask"}
        elif ellipsis is None and axis > 0 and one_in(rng, 6):
            return
        else:
            size, axis = sizes[axis], axis + 1
            if one_in(rng, 5):
                yield integer(rng, -size, size - 1), 0, 1, {"shrinkAxisMask"}
                continue
            step = pick(rng, 1, 1, 2, 3, -1, -2)
            ends = [pick(rng, 0, 1, -size - 2, 1 - size), pick(rng, -1, size, size + 2, 2)]
            masks = {mask for mask in ("beginMask", "endMask") if one_in(rng, 3)}
            yield *ends[:: np.sign(step)], step, masks


@cases("STRIDED_SLICE", PLAIN, count=16)
def strided_slice(model, rng, op, kind):
    sizes = values.shape(rng, 1, 5, 6)
    x, quant = source(model, rng, kind, sizes)
    *lists, masks = zip(*slice_entries(rng, sizes), strict=True)
    options = {
        name: sum(1 << place for place, own in enumerate(masks) if name in own)
        for name in set().union(*masks)
    }
    lists = [parameter(model, rng, each) for each in lists]
    model.apply(op, [x, *lists], kind, quant, StridedSliceOptions=options)


@cases("STRIDED_SLICE", "float32", count=4)
def slice_by_offset(model, rng, op, kind):
    x, _ = source(model, rng, kind, [6, 7])
    lists = [[integer(rng, 0, 3), integer(rng, -7, -4)], [3, 4], [1, 2]]
    lists = [parameter(model, rng, each) for each in lists]
    model.apply(op, [x, *lists], kind, StridedSliceOptions={"offset": True})


@cases("REVERSE_V2", PLAIN, count=3)
def reverse(model, rng, op, kind):
    sizes = values.shape(rng, 1)
    x, quant = source(model, rng, kind, sizes)
    first = integer(rng, 0, len(sizes) - 1)
    axes = np.arange(first, integer(rng, first + 1, len(sizes))) - pick(rng, 0, len(sizes))
    model.apply(op, [x, parameter(model, rng, axes)], kind, quant)


@cases("DYNAMIC_UPDATE_SLICE", "float32 int8 int32 int64 bool", count=4)
def update_slice(model, rng, op, kind):
    sizes = values.shape(rng, 1)
    array, quant = values.tensor(rng, kind, sizes)
    update = values.array(rng, kind, [integer(rng, 1, size) for size in sizes])
    starts = parameter(model, rng, [integer(rng, -2, size + 1) for size in sizes], index_type(rng))
    model.apply(op, [model.input(array, quant), model.input(update, quant), starts], kind, quant)


@cases("PAD PADV2", NUMBERS, count=5)
def pad(model, rng, op, kind):
    sizes = values.shape(rng, 1, 5)
    x, quant = source(model, rng, kind, sizes)
    amounts = rng.choice([0, 0, 1, 3], [len(sizes), 2])
    inputs = [x, parameter(model, rng, amounts, index_type(rng))]
    if op == "PADV2":
        inputs.append(pick(rng, model.input, model.constant)(values.array(rng, kind, []), quant))
    model.apply(op, inputs, kind, quant)


@cases("MIRROR_PAD", NUMBERS, count=4)
def mirror_pad(model, rng, op, kind):
    sizes, mode = values.shape(rng, 1, 5, 4), integer(rng, 0, 1)
    x, quant = source(model, rng, kind, sizes)
    amounts = [[integer(rng, 0, size - 1 + mode) for _ in range(2)] for size in sizes]
    amounts = parameter(model, rng, amounts, index_type(rng))
    model.apply(op, [x, amounts], kind, quant, MirrorPadOptions={"mode": mode})


@cases("TILE", "float32 int8 uint8 int32 int64 bool", count=4)
def tile(model, rng, op, kind):
    sizes = values.shape(rng, 0, 5, 3)
    x, quant = source(model, rng, kind, sizes)
    repeats = [pick(rng, 1, 1, 2, 3, integer(rng, 0, 3)) for _ in sizes]
    model.apply(op, [x, parameter(model, rng, repeats, index_type(rng))], kind, quant)


@cases("BROADCAST_TO", PLAIN, count=3)
def broadcast(model, rng, op, kind):
    target = values.shape(rng, 1)
    sizes = [pick(rng, 1, size) for size in target[integer(rng, 0, len(target)) :]]
    x, quant = source(model, rng, kind, sizes)
    model.apply(op, [x, parameter(model, rng, target, index_type(rng))], kind, quant, version=2)


@cases("FILL", "float32 int8 int16 int32 int64 bool", count=3)
def fill(model, rng, op, kind):
    sizes = parameter(model, rng, values.shape(rng, may_be_empty=True), index_type(rng))
    value, quant = source(model, rng, kind, [])
    model.apply(op, [sizes, value], kind, quant)


@cases("DEPTH_TO_SPACE SPACE_TO_DEPTH", "float32 int8 uint8 int32 int64", count=3)
def blocks_of_depth(model, rng, op, kind):
    block, is_deep = integer(rng, 1, 3), op == "DEPTH_TO_SPACE"
    factors = [1, 1, 1, block * block] if is_deep else [1, block, block, 1]
    x, quant = source(model, rng, kind, list(np.multiply(values.shape(rng, 4, 4), factors)))
    name = "DepthToSpaceOptions" if is_deep else "SpaceToDepthOptions"
    model.apply(op, [x], kind, quant, **{name: {"blockSize": block}})


@cases("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", NUMBERS, count=4)
def blocks_of_batch(model, rng, op, kind):
    batch, *rows, channels = values.shape(rng, 3, 4, 4)
    blocks = rng.integers(1, 4, len(rows))
    margins = [[integer(rng, 0, (n - 1) // 2) for _ in range(2)] for n in rows * blocks]
    if op == "SPACE_TO_BATCH_ND":
        sizes = [batch, *(rows * blocks - np.sum(margins, 1)), channels]
    else:
        sizes = [batch * blocks.prod(), *rows, channels]
    x, quant = source(model, rng, kind, sizes)
    lists = [parameter(model, rng, each) for each in (blocks, margins)]
    model.apply(op, [x, *lists], kind, quant)


@cases("SPACE_TO_BATCH_ND", "float32", count=6)
def dilated_convolution(model, rng, op, kind):
    """The converter's spelling of one with SAME padding."""
    sizes, blocks = rng.integers(5, 12, 2), rng.integers(1, 4, 2)
    extra = -sizes % blocks
    x = model.input(values.array(rng, kind, [2, *sizes, 3]), free=pick(rng, [], [0], [1]))
    padding = np.stack([blocks, blocks + extra], 1)
    x = model.apply(op, [x, model.int32(blocks), model.int32(padding)], kind)
    weights = [model.constant(values.array(rng, kind, each)) for each in ([4, 3, 3, 3], [4])]
    options = {"padding": 1, "strideH": 1, "strideW": 1}
    x = model.apply("CONV_2D", [x, *weights], kind, Conv2DOptions=options)
    crops = model.int32(np.stack([0 * extra, extra], 1))
    model.apply("BATCH_TO_SPACE_ND", [x, model.int32(blocks), crops], kind)


@cases("DILATE", NUMBERS, count=2)
def dilate(model, rng, op, kind):
    sizes = values.shape(rng, 1, 4, 4)
    x, quant = source(model, rng, kind, sizes)
    dilations = parameter(model, rng, rng.integers(1, 4, len(sizes)))
    value = model.constant(values.array(rng, kind, []), quant)
    model.apply(op, [x, dilations, value], kind, quant)
