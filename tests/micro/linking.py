"""Links two models into one firmware, under the flags of debug and release builds."""

import sys
from pathlib import Path

from cores import CORES, ROOT, WARNINGS, build, call, run

MAIN = ROOT / "tests/micro/firmware/two_models.c"
SECTION = ".rodata.model"
BUILDS = [("m4", "-Os -fstack-protector-all"), ("m4", "-O0"), ("m55-gcc", "-O0")]


def compile_both(isonn, folder, first_target):
    for name, target in (("first", first_target), ("second", "portable")):
        flags = ["--name", name, "--target", target, "--self-test", "-o", folder]
        call([isonn, "compile", ROOT / "demo/shapes.tflite", *flags])
    return [*folder.glob("*.c"), MAIN]


def main(isonn, scratch):
    folder = Path(scratch).resolve()
    sources = compile_both(isonn, folder, "portable")
    for compiler in ("gcc", "clang-19"):
        call([compiler, *WARNINGS, f"-I{folder}", *sources, "-o", folder / "host"])
        call([folder / "host"])
    for name, flags in BUILDS:
        core, options = CORES[name], [*flags.split(), f'-DFIRST_WEIGHTS_SECTION="{SECTION}"']
        sources = compile_both(isonn, folder, core.target)
        run(core, build(core, sources, folder, options, libraries=[])[0])
    assert SECTION in call(["arm-none-eabi-objdump", "-h", folder / "first_weights.o"])
    for name, header in (("m4", "dsp.h"), ("m55-gcc", "helium.h")):
        # A debug build has the fewest registers for assembly, which the demo uses only part of.
        flags = [*CORES[name].flags.split(), "-O0", "-fkeep-inline-functions", f"-I{ROOT}/src"]
        source = ROOT / "src/kernels/cortex_m" / header
        call([*CORES[name].compiler, *flags, "-xc", "-c", source, "-o", folder / "loops.o"])
    print("two models share one firmware and one scratch")


if __name__ == "__main__":
    main(*sys.argv[1:])
