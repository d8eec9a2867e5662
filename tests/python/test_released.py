"""What users of release 0.1.0 stored or wrote still works. That release made the files in tests/released/0.1.0."""

import pickle

import pytest
from harness import ROOT, read
from pytest import approx

import elsewise

RELEASED = ROOT / "tests" / "released" / "0.1.0"


@pytest.mark.parametrize("model", ["path", "pipeline", "xgboost", "function"])
def test_a_pickled_explainer_loads_and_answers_as_it_did(model, monkeypatch):
    monkeypatch.syspath_prepend(RELEASED)
    stored = pickle.loads((RELEASED / f"{model}.pickle").read_bytes())
    rows, options, then = stored["rows"], stored["options"], stored["answers"]
    for explainer in [stored["explainer"], pickle.loads(pickle.dumps(stored["explainer"]))]:
        now = explainer.explain(rows, **options).to_frame()
        assert set(then) <= set(now)
        assert list(now.cf_status) == list(then.cf_status)
        assert list(now.cf_before) == approx(list(then.cf_before), abs=1e-5)
        assert list(now.cf_distance) == approx(list(then.cf_distance), rel=0.02, nan_ok=True)
        verdicts = explainer.check(rows, then, target=options.get("target"))
        assert list(verdicts.passed) == [True] * then.cf_distance.count()


def test_a_pickle_of_a_newer_format_is_refused_before_its_content_is_read(monkeypatch):
    explainer = elsewise.Explainer(RELEASED / "model.onnx", read(RELEASED / "data.csv"))
    with monkeypatch.context() as later:
        later.setattr(elsewise._explainer, "PICKLE_FORMAT", elsewise._explainer.PICKLE_FORMAT + 1)
        later.setattr(elsewise._core, "version", "99.0")
        pickled = pickle.dumps(explainer)
    assert b"Source" in pickled
    with pytest.raises(elsewise.InputError, match=r"pickled by Elsewise 99\.0.*upgrade"):
        pickle.loads(pickled.replace(b"Source", b"Future"))
