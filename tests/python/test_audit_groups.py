"""An audit's columns and reference group, as Python takes them."""

import pandas as pd
import pytest
from models import M
from pytest import approx

import elsewise

EXPLAINER = elsewise.Explainer(M, pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]}))
APPROVED = {("f", 1): 2, ("f", 2): 4, ("m", 1): 8, ("m", 2): 4}
ROWS = pd.DataFrame(
    [(1, 9 if n < count else 1, *group) for group, count in APPROVED.items() for n in range(10)],
    columns=["a", "b", "sex", "band"],
)


def ratios(*by, **more):
    return EXPLAINER.audit(ROWS, *by, target=1, lof_max="off", **more).query("section == 'ratio'")


def test_a_reference_for_one_column_for_each_or_crossed():
    one = ratios("band", reference=1)
    assert dict(zip(one.group, one.value, strict=True)) == approx({"1": 1, "2": 0.8})
    assert "by" not in one
    each = ratios(["sex", "band"], reference={"band": 1, "sex": "m"})
    assert list(each.by + each.group) == ["sexf", "sexm", "band1", "band2"]
    assert list(each.value) == approx([0.5, 1, 1, 0.8])
    crossed = ratios(["sex", "band"], cross=True, reference=["m", 1])
    assert list(crossed.group) == [f"{sex} \N{MULTIPLICATION SIGN} {band}" for sex, band in APPROVED]
    assert list(crossed.value) == approx([0.25, 0.5, 1, 0.5])
    assert ratios("sex").empty


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"by": "sex", "cross": True}, "^cross=True needs at least two columns in by"),
        ({"by": "sex", "reference": "x"}, '^reference: no row has "x"'),
        ({"by": ["sex", "band"], "reference": "m"}, "^reference needs one value for each column of by"),
        ({"by": "sex", "reference": {"band": 1}}, "^reference needs one value for each column of by"),
    ],
)
def test_a_refusal_names_the_keyword(keywords, message):
    with pytest.raises(elsewise.InputError, match=message):
        ratios(**keywords)
