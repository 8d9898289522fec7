"""One exception for each isonn_status. Each is also the built-in one that Python would raise."""


class Error(Exception):
    """A failure, with the C library's message. `status` is its isonn_status, such as "timeout"."""

    status = ""


class ArgumentError(Error, ValueError):
    status = "argument"


class ArgumentTypeError(ArgumentError, TypeError):
    pass


class ModelError(Error, ValueError):
    status = "model"


class UnsupportedError(Error, NotImplementedError):
    status = "unsupported"


class OutOfMemoryError(Error, MemoryError):
    status = "memory"


class LimitError(Error, ValueError):
    status = "limit"


class FileError(Error, OSError):
    status = "io"


class DataError(Error, RuntimeError):
    status = "data"


class StateError(Error, RuntimeError):
    status = "state"


class DeviceError(Error, RuntimeError):
    status = "device"


class CancelledError(Error, RuntimeError):
    status = "cancelled"


class TimedOutError(Error, TimeoutError):
    status = "timeout"


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: ModelError,
    3: UnsupportedError,
    4: OutOfMemoryError,
    5: LimitError,
    6: FileError,
    7: DataError,
    8: StateError,
    9: DeviceError,
    10: CancelledError,
    11: TimedOutError,
}


def class_of(status: int) -> type[Error]:
    return BY_STATUS.get(status, Error)
