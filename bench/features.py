"""Every feature, through the command, Python and the service.

The tables are generated. The small one has 20 rows to explain, 1,000 rows of data, and 10 columns, of which two are
categories of 5 levels. Its model has 30 boosted trees, or is a network with layers of 30 and 16 units. Each larger
input has ten times one of these; for a network, *trees* are the units of its first layer.

Times are those of whole calls on one thread, by the clock, so only the command's include the set-up. Each is the best
of three calls, or of fewer once those have taken 0.1 s. Proofs get 0.02 s a row, and *options* asks for three.

*Ratio*, and each cell after it, is the time over that of `explain` on the same input and interface. In brackets is its
growth from the small input.
"""

import json
import pickle
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark import BUILD, Run, print_header, print_line
from fitting import piped
from lightgbm import LGBMClassifier
from service import TARGET, started
from sklearn.neural_network import MLPClassifier
from timing import QUIET, least_seconds

import elsewise

VARIANTS: dict[str, dict[str, Any]] = {
    "explain": {},
    "options": {"options": 3},
    "proofs": {"prove": True, "time_limit": 0.02},
    "ranges": {"ranges": True},
}
ENOUGH_SECONDS = 0.1

Calls = Iterator[tuple[str, Callable[[], object]]]


@dataclass(frozen=True)
class Size:
    rows: int = 20
    data: int = 1000
    columns: int = 10
    levels: int = 5
    trees: int = 30
    """For a network, the units of its first layer."""


class Input:
    """A generated table with two categories, a model that is fitted to it, and rows that it rejects; also as files."""

    def __init__(self, kind: str, size: Size, folder: Path) -> None:
        random, count = np.random.default_rng(0), size.data + 4 * size.rows
        numbers = random.normal(size=(count, size.columns - 2))
        levels = random.integers(size.levels, size=(count, 2))
        merit = numbers @ (random.normal(size=size.columns - 2) / np.arange(1, size.columns - 1) ** 0.5)
        merit += np.sin(2 * numbers[:, 0]) * numbers[:, 1] + random.normal(0, 0.5, size.levels)[levels].sum(axis=1)
        labels = np.where(merit + random.normal(0, 0.5, count) > np.median(merit), TARGET, "declined")
        table = pd.DataFrame((500 + 100 * numbers).round(1)).add_prefix("x")
        features = list(table)
        table[["kind", "region"]] = np.char.add("level ", levels.astype(str))
        self.data, unseen = table[: size.data], table[size.data :]

        last = (
            LGBMClassifier(n_estimators=size.trees, num_leaves=15, n_jobs=1, verbose=-1)
            if kind == "trees"
            else MLPClassifier((size.trees, 16), learning_rate_init=0.01, early_stopping=True, random_state=0)
        )
        model = piped(last).fit(self.data, labels[: size.data])
        self.rows = unseen[model.predict(unseen) != TARGET].head(size.rows)

        self.folder = folder
        rules = f"actionable = {json.dumps([*features, 'kind'])}\n"
        (folder / "rules.toml").write_text(rules + "".join(f'features.{x}.direction = "any"\n' for x in features))
        self.explainer = elsewise.Explainer(model, self.data, folder / "rules.toml")
        self.explainer.save_model(folder / "model.json")
        self.data.to_csv(folder / "data.csv", index=False)
        self.rows.to_csv(folder / "rows.csv", index=False)
        self.flags = [f"--model={folder}/model.json", f"--data={folder}/data.csv", f"--rules={folder}/rules.toml"]


def command(given: Input) -> Calls:
    def run(*words: str) -> None:
        shutil.rmtree(given.folder / "letters", ignore_errors=True)
        subprocess.run([BUILD / "elsewise", *words, *given.flags], cwd=given.folder, check=True, capture_output=True)

    def on_rows(name: str, *flags: str, out: str = "out.json") -> Callable[[], None]:
        return partial(run, name, *flags, "--rows=rows.csv", f"--target={TARGET}", "--threads=1", f"--out={out}")

    for name, options in VARIANTS.items():
        flags = [f"--{key.replace('_', '-')}={value}".removesuffix("=True") for key, value in options.items()]
        yield name, on_rows("explain", *flags, out=f"{name}.json")
    yield "levers", on_rows("levers")
    yield "reasons", on_rows("reasons")
    yield "letters", on_rows("explain", "--letters=letters")
    yield "audit", on_rows("audit", "--by=region")
    yield "check", on_rows("check", "--answers=explain.json")
    yield "rules", partial(run, "rules", f"--target={TARGET}")
    yield "loading", partial(run, "inspect")


def python(given: Input) -> Calls:
    explainer, rows = given.explainer, given.rows
    usual: dict[str, Any] = {"target": TARGET, **QUIET}
    answers, saved = explainer.explain(rows, **usual).to_frame(), pickle.dumps(explainer)
    for name, options in VARIANTS.items():
        yield name, partial(lambda more: explainer.explain(rows, **usual, **more).to_frame(), options)
    yield "levers", lambda: explainer.levers(rows, **usual)
    yield "reasons", lambda: explainer.reasons(rows, **usual)
    yield "letters", lambda: explainer.explain(rows, **usual).letters(sender="A bank")
    yield "audit", lambda: explainer.audit(rows, "region", **usual)
    yield "check", lambda: explainer.check(rows, answers, **usual)
    yield "rules", lambda: explainer.starter_rules(target=TARGET)
    yield "saving", lambda: pickle.dumps(explainer)
    yield "saving the model", lambda: explainer.save_model(given.folder / "saved.json")
    yield "loading", lambda: pickle.loads(saved)


def service(given: Input) -> Calls:
    rows = given.rows.to_dict("records")
    with started(*given.flags, f"--max-rows={len(rows)}", "--max-seconds=600") as server, server.connect() as client:

        def post(path: str, options: dict[str, Any]) -> None:
            body = json.dumps({"rows": rows, "options": options})
            client.request("POST", f"/v1/{path}", body, {"Content-Type": "application/json"})
            reply = client.getresponse()
            content = reply.read()
            if reply.status != 200:
                raise RuntimeError(content)

        post("explain", {})
        for name, options in VARIANTS.items():
            yield name, partial(post, "explain", options)
        for name in ("levers", "reasons", "letters"):
            yield name, partial(post, name, {})


def measure(kind: str, size: Size, scratch: Path) -> dict[tuple[str, str], float]:
    given = Input(kind, size, Path(tempfile.mkdtemp(dir=scratch)))
    return {
        (way.__name__, name): least_seconds(call, ENOUGH_SECONDS, time.perf_counter)
        for way in (command, python, service)
        for name, call in way(given)
    }


def main(run: Run) -> None:
    small = Size(rows=run.rows(Size.rows))
    factors = dict(list(asdict(small).items())[: run.size(len(asdict(small)), trial=1)])
    for kind in ["trees", "network"]:
        base = measure(kind, small, run.scratch)
        larger = [measure(kind, replace(small, **{name: 10 * own}), run.scratch) for name, own in factors.items()]
        columns = (f"10 x {name}" for name in factors)
        print_header("Through", "Feature", "ms", "Ratio", *columns, title=kind.capitalize())
        for (way, name), own in base.items():
            cells = [f"{each[way, name] / each[way, 'explain']:.1f} ({each[way, name] / own:.1f})" for each in larger]
            print_line(way, name, f"{own * 1e3:.1f}", f"{own / base[way, 'explain']:.1f}", *cells)
