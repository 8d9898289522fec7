"""Small models for peer_tests.py, and the ways to write one."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

IR_VERSION = 10
OPSET = 21
MICROSOFT = "com.microsoft"


@dataclass
class Case:
    model: onnx.ModelProto
    inputs: list[np.ndarray]
    # "close", "steps" (integers may be off by one) or "overall" (a relative L2 error under 5%).
    match: str = "close"
    save_options: dict = field(default_factory=dict)


@dataclass
class Input:
    """An operand that is given at run time. Plain arrays are initializers."""

    array: np.ndarray


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def integers(*values):
    return np.array(values, np.int64)


def assemble(nodes, operands, outputs, opset=OPSET, **options):
    """`operands` maps names to arrays or Inputs. Inputs have symbolic dimensions past a list's."""
    given = {name: x.array for name, x in operands.items() if isinstance(x, Input)}
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(x.dtype),
            [f"{name}_{axis}" for axis in range(x.ndim)] if x.ndim > 1 else x.shape,
        )
        for name, x in given.items()
    ]
    stored = [numpy_helper.from_array(x, name) for name, x in operands.items() if name not in given]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    model = helper.make_model(
        helper.make_graph(nodes, "case", inputs, results, stored),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)],
    )
    return Case(model, list(given.values()), **options)


def single(op, *operands, outputs=(0,), opset=OPSET, match="close", **attributes):
    """One node. None is an absent operand, and `outputs` are the positions of those it names."""
    domain, _, name = op.rpartition(".")
    names = ["" if x is None else f"x{index}" for index, x in enumerate(operands)]
    results = [f"y{index}" if index in outputs else "" for index in range(max(outputs) + 1)]
    node = helper.make_node(name, names, results, domain=domain, **attributes)
    present = {name: x for name, x in zip(names, operands, strict=True) if name}
    return assemble([node], present, filter(None, results), opset, match=match)


def parsed(text, *inputs, opset=OPSET, **options):
    """A model in ONNX's text syntax, which may define functions in the domain "local"."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "local": 1]>'
    return Case(onnx.parser.parse_model(header + text), [np.asarray(x) for x in inputs], **options)
