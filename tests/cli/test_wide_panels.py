"""Proofs with several models and seven free numbers, where concavity cuts serve some of the models and lines or trees'
bounds the others. Against enumeration. ELSEWISE_CASES draws more."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from expression_tasks import RuledTask
from oracle import CASES, Task, check_answers, check_proofs, random_rules
from panel_tasks import PanelTask, random_member

pytestmark = pytest.mark.stated
WISHES = ["class", "other class", "threshold", "interval", "third class"]


@dataclass
class RankedPanelTask(PanelTask):
    in_shares = RuledTask.in_shares

    def distance(self, row, frame):
        return RuledTask.distance(self, row, frame)


def wide_panel_task(seed, whole=True):
    random = np.random.default_rng([seed, 3])
    data = pd.DataFrame(random.integers([3, 3, 3, 3, 3, 2, 1], [6, 6, 6, 6, 6, 6, 7], (80, 7)), columns=list("abcdefg"))
    columns = dict.fromkeys(data)
    if random.random() < 0.3:
        columns["p"], data["p"] = ["x", "y"], np.resize(["x", "y"], len(data))
    rules = random_rules(random, {c: columns[c] for c in "fgp" if c in columns}) if random.random() < 0.6 else {}
    # These would leave too few numbers free.
    rules = {key: value for key, value in rules.items() if key != "actionable"}
    if random.random() < 0.5:
        rules["max_changes"] = int(random.integers(1, 5))
    norm = [1, 2, np.inf][random.integers(3)] if "max_changes" in rules else 1
    lof_max, kind = (1.1 if random.random() < 0.2 else None), PanelTask
    if not lof_max and random.random() < 0.2:
        rules["scale"], kind = "percentile", RankedPanelTask
    plain = Task(columns, [], data, data, rules, norm, whole, lof_max, 20)
    wishes = ["class", *random.choice(WISHES, random.integers(1, 4))]
    task = kind(**vars(plain), members=[random_member(random, replace(plain), wish) for wish in wishes])
    # The rows that are rejected most, whose proofs are longest.
    margins = task.logit(data)
    task.rows = data.iloc[[row for row in np.argsort(margins)[:4] if margins[row] < -1e-3]].reset_index(drop=True)
    return task


@pytest.mark.parametrize("whole", [True, False])
def test_proofs_agree_with_enumeration(bench, whole):
    """From `observed`, the proof must find the optimum itself. Without grids, the points of one bound it from above."""
    statuses = []
    for seed in range(CASES // (3 if whole else 6)):
        print("seed", seed)
        task = wide_panel_task(seed, whole)
        answers = task.explain(bench, f"--prove --method observed --options {1 + seed % 2} --time-limit 0.5")
        task.whole = True
        check_proofs(task, answers)
        task.whole = whole
        check_answers(task, answers, minimal=False)
        statuses += list(answers.groupby("cf_row").cf_status.first())
    print(pd.Series(statuses).value_counts().to_dict())
    assert np.isin(statuses, ["optimal", "impossible"]).mean() > (0.9 if whole else 0.5)
