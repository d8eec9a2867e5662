"""Runs the service on a free port of loopback, in a thread."""

import socket
import threading
import time
from contextlib import contextmanager

import pandas as pd
import uvicorn
from harness import LOAN, read
from models import linear
from test_pages import ODD

import elsewise
import elsewise.serve

ROWS = read(LOAN / "rejected.csv").to_dict("records")
ODD_LEVELS = [*ODD, "$x^$", r"$\frac{$"]


def loan(rules=LOAN / "rules.toml"):
    return elsewise.Explainer(LOAN / "model.onnx", read(LOAN / "train.csv"), rules)


def odd():
    """A row must move to the level `=1+1`, and raise the number to 2."""
    model = linear([1] + [8 * (level == "=1+1") for level in ODD_LEVELS], -9.5, {"<b>": None, "$kind$": ODD_LEVELS})
    data = pd.DataFrame({"<b>": [0, 10] * len(ODD_LEVELS), "$kind$": ODD_LEVELS * 2})
    return elsewise.Explainer(model, data, {"features": {"<b>": {"max": 2, "unit": "<i>$_$"}}})


def until(condition):
    """Waits for another thread. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(explainer, **keywords):
    """Gives the address."""
    config = uvicorn.Config(elsewise.serve.app(explainer, **keywords), log_config=None, access_log=False, ws="none")
    server = uvicorn.Server(config)
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
