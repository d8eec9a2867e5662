"""An Explainer as an HTTP service, with a what-if page. `python -m elsewise.serve` starts one from files.

>>> app = elsewise.serve.app(explainer, target="approved")
"""

from importlib.util import find_spec

for _name in ["fastapi", "fastapi_offline", "uvicorn"]:
    if find_spec(_name) is None:
        raise ModuleNotFoundError(f'the service needs {_name}: pip install "elsewise[serve]"', name=_name)

from ._app import app  # noqa: E402
from ._limits import Limits  # noqa: E402

__all__ = ["Limits", "app"]
