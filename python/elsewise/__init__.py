"""Counterfactual explanations: the smallest realistic change that a model accepts.

>>> explainer = elsewise.Explainer(model, train, rules={"frozen": ["sex"]})
>>> explainer.explain(rejected, target="approved", options=3, prove=True).to_frame()
"""

import importlib
from types import ModuleType

from ._core import InputError
from ._core import version as __version__
from ._model.others import Also
from ._model.retrained import retrained
from ._pickles import provide_earlier_modules
from ._progress import Interrupted
from .errors import CallbackWarning
from .explainer import Explainer
from .options import Options
from .result import Result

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

provide_earlier_modules(Explainer, Result)


def __getattr__(name: str) -> ModuleType:
    """`elsewise.serve` needs an extra, so it is imported on first use."""
    if name == "serve":
        return importlib.import_module(".serve", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
