"""The kinds of InputError that are also what Python would raise, and the warning of a callback."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._core import InputError

InputError.__doc__ = """Bad input; a `ValueError`.

For an unknown keyword or a wrong type it is also a `TypeError`, and for a missing model file a `FileNotFoundError`.
"""


class CallbackWarning(UserWarning):
    """A model could not be converted faithfully, so it is only asked for predictions: slowly, and without proofs."""


class InputTypeError(InputError, TypeError):
    """An argument of the wrong type, or an unknown keyword."""


class InputFileError(OSError, InputError):
    """A file that cannot be opened."""


class InputFileNotFoundError(InputFileError, FileNotFoundError):
    """A file that does not exist."""


@contextmanager
def opening_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputFileNotFoundError if isinstance(error, FileNotFoundError) else InputFileError
        raise kind(error.errno, error.strerror, error.filename) from None
