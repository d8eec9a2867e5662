"""The steps of docs/internals/architecture.md, "A kind of model", followed with the reader that it prints."""

import re
import sys
import textwrap
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, STATED

import elsewise
from elsewise._model import estimators
from elsewise._model.readers import registry

GUIDE = ROOT / "docs/internals/architecture.md"
DATA = pd.DataFrame([(a, b) for a in range(11) for b in range(11)], columns=["a", "b"])


class Classifier:
    __module__ = "acme.linear"
    classes_ = ("no", "yes")
    weights, bias = np.array([2.0, 1.0]), -10.5

    def predict_proba(self, rows):
        second = 1 / (1 + np.exp(-(np.asarray(rows, float) @ self.weights + self.bias)))
        return np.column_stack([1 - second, second])

    def predict(self, rows):
        return np.array(self.classes_)[self.predict_proba(rows).argmax(axis=1)]


@pytest.fixture
def catalogued(monkeypatch):
    reader = ModuleType(f"{registry.__package__}.acme")
    reader.__package__ = registry.__package__
    exec(textwrap.dedent(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.S)[1]), vars(reader))
    monkeypatch.setitem(sys.modules, reader.__name__, reader)
    monkeypatch.setattr(registry, "MODEL_READERS", registry.by_class({"acme.classifier": "acme: Classifier"}))


def test_a_new_library_is_read_and_proved(catalogued, monkeypatch):
    assert "a callback" in elsewise.Explainer(Classifier(), DATA, STATED).inspect()
    monkeypatch.setattr(estimators, "FRAMEWORKS", [*estimators.FRAMEWORKS, "acme"])
    explainer = elsewise.Explainer(Classifier(), DATA, STATED)
    assert "a callback" not in explainer.inspect()
    # 2a + b must rise from 3 to above 10.5, and a step of a gives twice as much at the same cost.
    answer = explainer.explain({"a": 1, "b": 1}, target="yes", lof_max="off", prove=True).to_frame().iloc[0]
    assert (answer.cf_status, answer.a, answer.b) == ("optimal", 5, 1)
