"""Counterfactual explanations: the smallest realistic change that a model accepts.

>>> explainer = elsewise.Explainer(model, train, rules={"frozen": ["sex"]})
>>> explainer.explain(rejected, options=3, prove=True).to_frame()
"""

import importlib
from types import ModuleType

from ._core import InputError
from ._core import version as __version__
from ._explainer import Explainer
from ._models import CallbackWarning
from ._options import Options
from ._others import Also
from ._progress import Interrupted
from ._result import Result
from ._retrained import retrained

__all__ = [
    "Also",
    "CallbackWarning",
    "Explainer",
    "InputError",
    "Interrupted",
    "Options",
    "Result",
    "__version__",
    "retrained",
]


def __getattr__(name: str) -> ModuleType:
    """`elsewise.serve` needs an extra, so it is imported on first use."""
    if name == "serve":
        return importlib.import_module(".serve", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
