"""The lower bounds on versions: what is declared, what is checked and what is tested are the same."""

import sys
import tomllib

import numpy as np
import pytest
from harness import ROOT
from packaging.requirements import Requirement
from packaging.version import Version
from recipes import NUMBERS, TREE_CLASSIFIERS, assert_described, forest, labels, table
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from verdicts import assert_agrees, explain

import elsewise
from elsewise._model.readers import registry

pytestmark = pytest.mark.filterwarnings("ignore")
DATA, SIGNAL = table()[0][NUMBERS], table()[1]
NOT_IN_THE_OLDEST_STACK = {"dask", "onnxscript", "pyspark", "torch"}


def versions(lines):
    return {each.name: Version(one.version) for each in map(Requirement, lines) for one in each.specifier}


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return versions(
        line for lines in [project["dependencies"], *project["optional-dependencies"].values()] for line in lines
    )


def test_each_library_with_a_reader_is_checked_against_its_declared_bound():
    # Of skl2onnx only a cast is read, and its output shows the type.
    libraries = {library for library, _ in registry.MODEL_READERS | registry.TRANSFORMER_READERS} - {"skl2onnx"}
    assert libraries == set(registry.OLDEST)
    checked = {name: Version(version) for name, version in registry.OLDEST.values()}
    assert checked == {name: declared()[name] for name in checked}


def test_the_oldest_stack_has_each_declared_bound():
    lines = (ROOT / "scripts" / "requirements-oldest.txt").read_text().splitlines()
    pinned = versions(line for line in lines if line and not line.startswith("#"))
    bounds = {name: version for name, version in declared().items() if name not in NOT_IN_THE_OLDEST_STACK}
    assert bounds == {name: pinned.get(name) for name in bounds}


@pytest.mark.parametrize(
    ("kind", "library", "version", "cause"),
    [
        ("forest", "sklearn", "1.3.2", "scikit-learn is read from version 1.4 on, and this is 1.3.2"),
        ("xgboost", "xgboost", "1.7.6", "xgboost is read from version 2.0 on"),
        ("lightgbm", "lightgbm", "3.3.5.99", "lightgbm is read from version 4.0 on"),
    ],
)
def test_a_model_of_an_older_version_is_a_callback_that_says_why(kind, library, version, cause, monkeypatch):
    model, rows = TREE_CLASSIFIERS[kind]().fit(DATA, labels(SIGNAL)), DATA.head(4)
    monkeypatch.setattr(sys.modules[library], "__version__", version)
    with pytest.warns(elsewise.CallbackWarning, match=cause):
        assert_agrees(lambda frame: model.predict(frame) == 1, rows, explain(model, DATA, rows))


@pytest.mark.parametrize(
    ("version", "is_older"), [("1.10.0", False), ("1.4.dev0", False), ("1.4", False), ("0.24", True)]
)
def test_versions_are_compared_as_numbers(version, is_older, monkeypatch):
    monkeypatch.setattr(sys.modules["sklearn"], "__version__", version)
    assert registry.is_before("sklearn", "1.4.0") == is_older


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (LogisticRegression, {"multi_class": "multinomial"}),
        (LogisticRegression, {"multi_class": "ovr"}),
        (LogisticRegression, {"solver": "newton-cholesky"}),
        (AdaBoostClassifier, {"n_estimators": 5}),
        (AdaBoostClassifier, {"n_estimators": 5, "algorithm": "SAMME"}),
    ],
)
def test_options_whose_meaning_has_changed(kind, settings, classes):
    if not set(settings) <= set(kind().get_params()):
        pytest.skip("this version has no such option")
    assert_described(kind(**settings).fit(DATA, labels(SIGNAL, classes)), DATA)


@pytest.mark.parametrize("seed", range(6))
def test_float32_is_scaled_with_the_installed_versions_roundings(seed):
    """A cut between two whole numbers that lie two apart falls on the one between them, where the last bit decides."""
    random = np.random.default_rng(seed)
    data = (DATA * 0 + random.integers(0, 60, DATA.shape)).astype("float32")
    assert_described(make_pipeline(StandardScaler(), forest()).fit(data[:40], random.integers(0, 2, 40)), data)
