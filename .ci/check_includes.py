"""Checks that the given C files include only from their own layer and the layers below it."""

import re
import sys
from pathlib import Path

# From the top down. Folders that share a row do not see each other, unless ALSO_SEES says so.
LAYERS = [
    ["cli", "bench", "tests", "tools"],
    ["src/codegen", "src/quantize", "src/vision"],
    ["src/runtime"],
    ["src/backends/*"],
    ["src/formats"],
    ["src/passes", "src/plan"],
    ["src/kernels"],
    ["src/ir"],
    ["src/base"],
]
ALSO_SEES = {("tests", "cli"), ("bench", "tests"), ("src/plan", "src/passes")}
NEVER_SEES = {
    ("src/backends/*", "src/formats"),
    ("src/formats", "src/passes"),
    ("src/formats", "src/plan"),
    ("src/formats", "src/kernels"),
    ("src/kernels", "src/ir"),
}
PUBLIC_HEADERS_ONLY = ["compat", "demo", "examples", "include", "python"]
BARE_METAL = "compat/nnom/src"  # has no library under it, so it calls the kernels
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^">]+)[">]', re.MULTILINE)
DEPTHS = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}


def layer_of(path: Path) -> str:
    is_backend = path.parts[:2] == ("src", "backends")
    return "/".join(path.parts[: 3 if is_backend else 2 if path.parts[0] == "src" else 1])


def row_name(layer: str) -> str:
    return "src/backends/*" if layer.startswith("src/backends/") else layer


def resolve(source: Path, name: str) -> Path | None:
    for folder in (source.parent, Path("src"), Path("include"), Path(), Path("tests")):
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(Path.cwd())
    return None


def may_include(source: Path, header: Path) -> bool:
    upper, lower = layer_of(source), layer_of(header)
    if lower in (upper, "include"):
        return True
    if upper in PUBLIC_HEADERS_ONLY:
        return lower == "src/kernels" and source.is_relative_to(BARE_METAL)
    pair = row_name(upper), row_name(lower)
    if pair in NEVER_SEES or pair[0] not in DEPTHS or pair[1] not in DEPTHS:
        return pair[0] == "tests"
    return pair in ALSO_SEES or DEPTHS[pair[0]] < DEPTHS[pair[1]]


def main() -> int:
    faults = 0
    for source in map(Path, sys.argv[1:]):
        for name in INCLUDE.findall(source.read_text(encoding="utf-8")):
            header = resolve(source, name)
            if header and not may_include(source, header):
                print(f"{source}: {layer_of(source)} may not include {header}")
                faults += 1
    print(f"{len(sys.argv) - 1} files, {faults} includes that point the wrong way")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
