"""Thousands of levels and combinations, against enumeration."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import STATED
from model_files import linear, model_file

import elsewise

EXACT = {"target": 1, "lof_max": "off", "threads": 1, "progress": False}


def coded_model(folder, codes):
    """Accepts a row if its number and its levels' codes add up to more than 10."""
    columns = [{"name": "years", "type": "float64"}]
    inputs = [{"column": 0}]
    for name, own in codes.items():
        inputs.append({"column": len(columns), "codes": [*own, None]})
        columns.append({"name": name, "type": "text", "levels": [f"v{level}" for level in range(len(own))]})
    path = folder / "model.json"
    path.write_text(json.dumps(model_file(linear(inputs, [1] * len(inputs), -10), columns=columns)))
    size = max(map(len, codes.values()))
    cells = {name: [f"v{row % len(own)}" for row in range(size)] for name, own in codes.items()}
    return path, pd.DataFrame({"years": np.arange(size) % 4} | cells)


@pytest.mark.parametrize("good", [None, 1, 1111, 1999])
def test_a_lever_finds_the_one_level_that_is_accepted(tmp_path, good):
    model, data = coded_model(tmp_path, {"town": [11.0 if level == good else level / 500 for level in range(2000)]})
    levers = elsewise.Explainer(model, data, STATED).levers(data[:1], **EXACT).set_index("feature")
    assert levers.status["town"] == ("impossible" if good is None else "optimal")
    assert good is None or f"v{good}" in list(levers.loc["town"])


def test_a_proof_visits_each_slice_of_wide_categories_once(tmp_path):
    sizes = {"town": 70, "job": 3, "firm": 80}
    codes = {name: [3.5 * (level == size - 2) for level in range(size)] for name, size in sizes.items()}
    model, data = coded_model(tmp_path, codes)
    explainer = elsewise.Explainer(model, data, STATED | {"frozen": ["years"]})
    result = explainer.explain(data[:1], prove=True, method="observed", **EXACT)
    line = result.to_frame().iloc[0]
    assert (line.cf_status, line.town, line.job, line.firm) == ("optimal", "v68", "v1", "v78")
    assert result.work().nodes.iloc[0] <= 70 * 3 * 80


def test_the_answer_is_the_best_of_a_thousand_combinations(tmp_path):
    columns = [{"name": name, "type": "float64"} for name in ("grade", "salary")]
    network = linear([{"column": 0}, {"column": 1}], [1, 0.01], -30.005)
    (tmp_path / "model.json").write_text(json.dumps(model_file(network, columns=columns)))
    data = pd.DataFrame({"grade": np.arange(1000) % 25, "salary": np.arange(1000) * 3})
    explainer = elsewise.Explainer(tmp_path / "model.json", data, STATED | {"together": [["grade", "salary"]]})
    line = explainer.explain(data[:1], prove=True, norm=1, **EXACT).to_frame().iloc[0]
    accepted = data[data.grade + 0.01 * data.salary > 30.005]
    assert line.cf_status == "optimal"
    assert line.cf_distance == pytest.approx((accepted / data.max()).sum(axis=1).min(), rel=0.01)
