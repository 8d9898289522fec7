"""A model to C source for a microcontroller."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from . import _native
from ._model import Model
from ._program import ModelFile, Source, open_source
from ._tensors import to_count, to_shape


class Code(NamedTuple):
    files: dict[str, str]  # each one's text, by its name
    arena_bytes: int
    state_bytes: int
    constant_bytes: int
    report: str

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the files into a folder, which is made if need be."""
        os.makedirs(folder, exist_ok=True)
        for name, text in self.files.items():
            write_whole(os.path.join(folder, name), text.encode(errors="surrogateescape"))


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    temporary = f"{os.fspath(path)}.{os.urandom(4).hex()}.part"
    try:
        with open(temporary, "xb") as file:
            file.write(content)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)


def source_of(model: Model | ModelFile) -> Source:
    return model._program.source if isinstance(model, Model) else open_source(model)


def compile(  # noqa: A001
    model: Model | ModelFile,
    *,
    target: str = "portable",
    name: str = "net",
    ram_bytes: int | None = None,
    self_test: bool = False,
    signature: str | None = None,
    input_shapes: Iterable[Iterable[int]] = (),
) -> Code:
    """As `isonn compile`. The target is "portable", "cortex-m4" or "cortex-m55"."""
    names, texts, arena_bytes, state_bytes, constant_bytes, report = _native.compile(
        source_of(model).handle,
        target,
        name,
        to_count(ram_bytes, "ram_bytes"),
        self_test,
        signature,
        tuple(map(to_shape, input_shapes)),
    )
    files = dict(zip(names, texts, strict=True))
    return Code(files, arena_bytes, state_bytes, constant_bytes, report)
