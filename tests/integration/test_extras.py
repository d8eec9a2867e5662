"""An installed package has the service's page, and its extras bring all that the service and the plot need."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pandas as pd

import elsewise

ROOT = Path(__file__).resolve().parents[2]
LOAN = ROOT / "examples" / "loan"
ROWS = pd.read_csv(LOAN / "rejected.csv").head(1)


def test_the_service_starts_with_its_pages():
    flags = ["--model", LOAN / "model.onnx", "--data", LOAN / "train.csv", "--target", "approved", "--port", "0"]
    with subprocess.Popen(
        [sys.executable, "-m", "elsewise.serve", *flags], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            for file in (ROOT / "python" / "elsewise" / "serve" / "page").iterdir():
                assert urlopen(f"{url}/page/{file.name}").read() == file.read_bytes()
            assert b"swagger" in urlopen(f"{url}/docs").read()
            body = json.dumps({"rows": ROWS.to_dict("records")}).encode()
            reply = json.load(urlopen(Request(f"{url}/v1/explain", body, {"Content-Type": "application/json"})))
            assert reply["rows"][0]["status"] == "found"
        finally:
            server.terminate()


def test_a_result_is_plotted(tmp_path):
    explainer = elsewise.Explainer(LOAN / "model.onnx", pd.read_csv(LOAN / "train.csv"))
    explainer.explain(ROWS, target="approved").plot().figure.savefig(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
