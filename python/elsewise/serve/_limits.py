import math
from dataclasses import dataclass, field

from .._core import InputError, usable_cores


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one request may ask of the service, and how many it holds.

    Attributes:
        body_bytes: The size of a request's body.
        rows: In one request.
        options: Answers for each row.
        seconds: For each stage: sending the body, waiting for a worker, and the work.
        workers: Requests worked on at once. By default one for each core.
        waiting: Further requests that may wait.
    """

    body_bytes: int = 1 << 20
    rows: int = 100
    options: int = 10
    seconds: float = 25
    workers: int = field(default_factory=usable_cores)
    waiting: int = 16

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0 if name == "waiting" else 1
            if name != "seconds" and (type(value) is not int or value < least):
                raise InputError(f"the limit {name} is {value!r}, but must be a whole number of at least {least}")
        if type(self.seconds) not in (int, float) or not 0 < self.seconds < math.inf:
            raise InputError(f"the limit seconds is {self.seconds!r}, but must be a number above 0")
