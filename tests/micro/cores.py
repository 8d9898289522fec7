"""Builds firmware for the emulated Cortex-M cores, and runs it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BOARD = ROOT / "examples/emulator"
WARNINGS = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SECTIONS = ["-ffunction-sections", "-fdata-sections"]
GCC = ["arm-none-eabi-gcc"]
CLANG = ["clang-19", "--target=arm-none-eabi", "-isystem", "/usr/include/newlib", "-fshort-enums"]
QEMU = (
    "qemu-system-arm -display none -monitor none -serial none -nic none "
    "-semihosting-config enable=on,target=native -icount shift=7,align=off,sleep=off"
)
SECONDS = 120


@dataclass(frozen=True)
class Core:
    target: str
    compiler: list[str]
    flags: str
    machine: str
    flash_bytes: int = 4 << 20


M0 = "-mcpu=cortex-m0 -mthumb -mfloat-abi=soft"
M4 = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
M55 = "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard"
MICROBIT = "microbit -global nrf51-soc.sram-size=524288 -global nrf51-soc.flash-size=4194304"
CORES = {
    "m0": Core("portable", GCC, M0, MICROBIT),
    "m4": Core("cortex-m4", GCC, M4, "mps2-an386"),
    "m55": Core("cortex-m55", CLANG, M55, "mps3-an547", 512 << 10),
    "m4-portable": Core("portable", GCC, M4, "mps2-an386"),
    "m4-clang": Core("cortex-m4", CLANG, M4, "mps2-an386"),
    "m55-gcc": Core("cortex-m55", GCC, M55, "mps3-an547", 512 << 10),
}


def call(command, folder=None):
    """Runs a command that must succeed, and returns all that it printed."""
    result = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=SECONDS,
        check=False,
    )
    assert result.returncode == 0, f"{command} gave {result.returncode}:\n{result.stdout[-3000:]}"
    return result.stdout


def build(core, sources, folder, options=("-O2",), libraries=("-lm",)):
    """Links the sources with the board, and returns the firmware and its objects."""
    flags = core.flags.split()
    sources = [*sources, BOARD / "board.c"]
    compiler = [*core.compiler, *flags, *WARNINGS, *SECTIONS, *options]
    call([*compiler, f"-I{BOARD}", f"-I{folder}", "-c", *sources], folder)
    objects = [folder / f"{source.stem}.o" for source in sources]
    firmware = folder / "firmware.elf"
    linking = f"-Wl,--gc-sections,--defsym=flash_bytes={core.flash_bytes},-z,noexecstack"
    script = ["-nostartfiles", "--specs=nano.specs", linking, "-T", BOARD / "board.ld"]
    call([*GCC, *flags, *script, *objects, *libraries, "-o", firmware])
    return firmware, objects


def run(core, firmware):
    return call([*QEMU.split(), "-M", *core.machine.split(), "-kernel", firmware], firmware.parent)


def sizes(*files):
    """The bytes of flash and of RAM that they take together."""
    text, data, bss = call(["arm-none-eabi-size", "-t", *files]).splitlines()[-1].split()[:3]
    return int(text) + int(data), int(data) + int(bss)
