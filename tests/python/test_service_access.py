"""Whom the service answers, and how it starts."""

import asyncio
import importlib
import re
import subprocess
import sys

import pytest
import requests
from harness import LOAN, ROOT, read
from serving import ROWS, loan, serving

import elsewise
from elsewise.serve import __main__ as command
from elsewise.serve import app

FILES = ["--model", str(LOAN / "model.onnx"), "--data", str(LOAN / "train.csv")]


@pytest.fixture(scope="module")
def explainer():
    return loan()


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("ELSEWISE_TOKEN", raising=False)


def status_at(made, address, *headers):
    """Calls the app as a server on this address would. No socket is used."""
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": "/v1/features", "query_string": b"", "server": (address, 8000)}
    asyncio.run(made(scope | {"headers": [(name.encode(), text.encode()) for name, text in headers]}, None, send))
    return sent[0]["status"]


def test_the_host_header_is_checked(explainer):
    with serving(explainer) as url:
        for host in ["localhost", "LocalHost:8000", "127.0.0.1", "[::1]:8000"]:
            assert requests.get(url, headers={"Host": host}).status_code == 200
        for host in ["a.example", "localhost.a.example", "127.0.0.1.a.example", "a.example@localhost", ""]:
            for path in ["/", "/health", "/v1/features", "/page/page.js"]:
                reply = requests.get(url + path, headers={"Host": host})
                assert (reply.status_code, reply.json()["field"]) == (400, "Host")


def test_another_address_needs_a_token(explainer, monkeypatch):
    other, token = "192.0.2.1", ("authorization", "Bearer open-sesame")
    assert status_at(app(explainer), other, ("host", "localhost")) == 403
    with pytest.raises(elsewise.InputError, match="ELSEWISE_TOKEN"):
        app(explainer, hosts=["loans.example"])
    monkeypatch.setenv("ELSEWISE_TOKEN", "open-sesame")
    made = app(explainer, hosts=["Loans.example"])
    assert status_at(made, other, ("host", other)) == 401
    statuses = [status_at(made, other, ("host", host), token) for host in [other, "loans.example:443", "a.example"]]
    assert statuses == [200, 200, 400]


@pytest.mark.parametrize("header", ["forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip"])
def test_a_proxy_on_loopback_needs_a_token(explainer, monkeypatch, header):
    direct, mark = ("127.0.0.1", ("host", "127.0.0.1:8000")), (header, "any")
    made = app(explainer)
    assert (status_at(made, *direct), status_at(made, *direct, mark)) == (200, 403)
    monkeypatch.setenv("ELSEWISE_TOKEN", "open-sesame")
    assert status_at(app(explainer), *direct, mark, ("authorization", "Bearer open-sesame")) == 200


def test_a_token_guards_all_that_tells_of_the_model(explainer, monkeypatch):
    monkeypatch.setenv("ELSEWISE_TOKEN", "open-sesame")
    with serving(explainer, target="approved") as url:
        for method, path in [
            *(("POST", path) for path in ["explain", "levers", "reasons", "letters", "what-if"]),
            ("GET", "features"),
        ]:
            given = [None, "Bearer", "Bearer open", "Bearer é", "Basic open-sesame", "bearer open-sesame"]
            replies = [
                requests.request(method, f"{url}/v1/{path}", json={"rows": ROWS[:1]}, headers={"Authorization": text})
                for text in given
            ]
            assert [reply.status_code for reply in replies] == [401] * 5 + [200]
        for path in ["/", "/health", "/docs", "/openapi.json"]:
            reply = requests.get(url + path)
            assert reply.status_code == 200
            assert "years_employed" not in reply.text


def start(monkeypatch, *flags):
    """Runs the command up to the point where it would listen, and gives the address."""
    calls = []
    monkeypatch.setattr(command.uvicorn, "run", lambda _, host, **more: calls.append(host))
    monkeypatch.setattr(sys, "argv", ["serve", *FILES, *flags])
    command.main()
    return calls[0]


def test_the_command_listens_on_loopback_unless_it_has_a_token(monkeypatch, capsys):
    assert start(monkeypatch) == "127.0.0.1"
    for flags, words in [
        (["--host", "0.0.0.0"], "ELSEWISE_TOKEN"),
        (["--host", ""], "ELSEWISE_TOKEN"),
        (["--allow-host", "loans.example"], "ELSEWISE_TOKEN"),
        (["--data", str(LOAN / "none.csv")], "none.csv"),
        (["--max-rows", "0"], "rows"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            start(monkeypatch, *flags)
        assert words in capsys.readouterr().err
    monkeypatch.setenv("ELSEWISE_TOKEN", "open-sesame")
    assert start(monkeypatch, "--host", "::") == "::"


def test_the_command_refuses_data_that_it_would_misread(monkeypatch, capsys, tmp_path):
    text = (LOAN / "train.csv").read_text()
    for content, words in [
        (text.replace("declined", "declined,x"), "line 2"),
        (text + f"Total,{read(LOAN / 'train.csv').income.sum()},,,,,,,\n", "a line of totals"),
        (text.replace("decision", "age"), '"age"'),
    ]:
        (tmp_path / "data.csv").write_text(content)
        with pytest.raises(SystemExit, match="2"):
            start(monkeypatch, "--data", str(tmp_path / "data.csv"))
        assert words in capsys.readouterr().err


def test_the_command_reads_data_with_the_flags_of_explain(explainer, tmp_path):
    data = read(LOAN / "train.csv")[::-1].astype({"age": float}).assign(note="Grüße")
    data.loc[data.age.between(30, 31), "age"] = -999
    data.to_csv(tmp_path / "data.csv", sep=":", decimal=",", encoding="cp1252", header=False, index=False)
    flags = ["--data", str(tmp_path / "data.csv"), "--separator", ":", "--encoding", "windows-1252"]
    flags += ["--columns", ",".join(data), "--missing", "-999"]
    table = command.read_data(command.parser().parse_args([*FILES, *flags]))
    assert table.columns == list(data)
    features = elsewise.Explainer(LOAN / "model.onnx", table, LOAN / "rules.toml").describe()["features"]
    assert features == explainer.describe()["features"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--target", "target=x"], '--target: "target=x" is not a class'),
        (["--target", "approved", "--threshold", "2"], "--threshold is 2"),
        (["--target", "approved", "--lof-max", "0"], "--lof-max is 0"),
        (["--features", "age"], "--features is for a model"),
        (["--model-output", "value"], "--model-output contradicts"),
        (["--target", "approved", "--also-model", FILES[1], "--its-target", "x"], '--its-target: "x" is not a class'),
        (["--also-model", FILES[1], "--its-features", "age"], "--its-features is for a model"),
        (["--decimal", "x"], "--decimal must be"),
    ],
)
def test_the_command_names_its_flags(monkeypatch, capsys, flags, words):
    with pytest.raises(SystemExit, match="2"):
        start(monkeypatch, *flags)
    assert words in capsys.readouterr().err


def test_the_command_serves_files_and_logs_no_value(explainer, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    flags = [*FILES, "--rules", LOAN / "rules.toml", "--target", "approved", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-m", "elsewise.serve", *flags], **pipes) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            good, *bad = [
                requests.post(f"{url}/v1/explain?id=private", json={"rows": [ROWS[0] | {column: cell}]})
                for column, cell in [("id", "private"), ("age", "private"), ("age", ["private"])]
            ]
        finally:
            server.terminate()
        assert "private" not in server.stdout.read()
    assert good.json()["rows"][0]["sentence"] == explainer.explain(ROWS[0], target="approved").sentences().iloc[0]
    assert [reply.status_code for reply in bad] == [422, 422]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    monkeypatch.delitem(sys.modules, "elsewise.serve")
    with pytest.raises(ImportError, match=r"elsewise\[serve\]"):
        importlib.import_module("elsewise.serve")


def test_the_package_imports_the_service_on_first_use(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    program = "import sys, elsewise; assert 'fastapi' not in sys.modules; print(elsewise.serve.app.__name__)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "app\n"
    assert not hasattr(elsewise, "served")
