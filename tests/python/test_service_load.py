"""Overload, clients that leave, and models that fail. The model is a function that the test can hold up."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import requests
from serving import ROWS, loan, serving, until

import elsewise
from elsewise.serve import Limits

HELD, FAILING, PLAIN = 3, 4, 5
"""Values of the frozen column `kind`, which tell the model how to behave."""


class Model:
    def __init__(self):
        self.released = threading.Event()
        self.kinds = []

    def __call__(self, frame):
        self.kinds.append(kind := frame["kind"].fillna(0).iloc[0])
        if kind == HELD:
            self.released.wait(60)
        if kind == FAILING:
            raise RuntimeError(f"cannot score an income of {frame.a.iloc[0]}")
        return 1 / (1 + np.exp(5 - frame.a.to_numpy(float).clip(0, 10)))


@pytest.fixture
def model():
    made = Model()
    yield made
    made.released.set()


def served(model, **limits):
    explainer = elsewise.Explainer(model, pd.DataFrame({"a": [0, 10], "kind": [0, 9]}), {"frozen": ["kind"]})
    return serving(explainer, limits=Limits(workers=1, **limits), target=1, lof_max="off")


def ask(url, kind, a=1):
    return requests.post(f"{url}/v1/explain", json={"rows": [{"a": a, "kind": kind}]})


def load(url):
    health = requests.get(f"{url}/health").json()
    return health["held"], health["working"]


def sending(url, body, withheld=0):
    """A client that has sent a request, but for some last bytes, and that can leave."""
    content = json.dumps(body).encode()
    head = "POST /v1/explain HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
    head += f"\r\nContent-Length: {len(content)}"
    client = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])))
    client.sendall(f"{head}\r\n\r\n".encode() + content[: len(content) - withheld])
    return client


def test_overload_gets_a_503_and_passes(model):
    with served(model, waiting=1) as url, ThreadPoolExecutor() as clients:
        taken = [clients.submit(ask, url, HELD) for _ in range(2)]
        until(lambda: load(url) == (2, 1))
        refused = ask(url, PLAIN)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        model.released.set()
        assert [reply.result().json()["rows"][0]["status"] for reply in taken] == ["found", "found"]
        assert ask(url, PLAIN).status_code == 200


def test_each_stage_has_a_time_limit(model):
    with served(model, seconds=0.2) as url:
        with sending(url, {"rows": []}, withheld=1) as slow:
            assert b" 408 " in slow.recv(100)
        late = ask(url, HELD)
        assert (late.status_code, late.headers["Retry-After"]) == (503, "1")
        assert "more than 0.2 seconds" in late.json()["message"]
        model.released.set()
        until(lambda: load(url) == (0, 0))


def test_a_client_that_leaves_while_it_waits_or_sends_costs_no_work(model, caplog):
    with served(model) as url, ThreadPoolExecutor() as clients:
        first = clients.submit(ask, url, HELD)
        until(lambda: load(url) == (1, 1))
        body = {"rows": [{"a": 1, "kind": PLAIN}]}
        with sending(url, body), sending(url, body, withheld=1):
            until(lambda: load(url) == (3, 1))
        until(lambda: load(url) == (1, 1))
        model.released.set()
        assert first.result().status_code == 200
        until(lambda: load(url) == (0, 0))
    assert PLAIN not in model.kinds
    assert not caplog.records


def test_a_client_that_leaves_stops_its_work(model, caplog):
    with served(model, seconds=3600) as url:
        with sending(url, {"rows": [{"a": 1, "kind": HELD}] * 50}):
            until(lambda: HELD in model.kinds)
        # The worker is free again, though the model has not returned.
        until(lambda: load(url) == (0, 0))
        model.released.set()
        assert requests.post(f"{url}/v1/explain", json={"rows": [{"a": 1, "kind": PLAIN}] * 50}).ok
        assert 10 * model.kinds.count(HELD) < model.kinds.count(PLAIN)
    assert not caplog.records


def test_a_models_failure_is_logged_without_its_message(model, caplog):
    with served(model) as url:
        reply = ask(url, FAILING, a=987654)
        assert ask(url, PLAIN).status_code == 200
    assert reply.status_code == 500
    assert "RuntimeError" in caplog.text
    assert "987654" not in caplog.text + reply.text


def test_many_clients_each_get_their_own_answer_or_a_503():
    explainer = loan()
    questions = [(row, {"frozen": [name]}) for row in ROWS for name in ["age", "amount", "savings", "open_debts"]]
    expected = [
        json.loads(explainer.explain(row, rules=rules, target="approved").to_json()) for row, rules in questions
    ]
    with (
        serving(explainer, limits=Limits(workers=4, waiting=4), target="approved") as url,
        ThreadPoolExecutor(32) as pool,
    ):
        bodies = [{"rows": [row], "rules": rules} for row, rules in questions] * 4
        replies = list(pool.map(lambda body: requests.post(f"{url}/v1/explain", json=body), bodies))
    assert any(reply.ok for reply in replies)
    for reply, answers in zip(replies, expected * 4, strict=True):
        assert reply.status_code == 503 or reply.json()["rows"] == answers["rows"]
