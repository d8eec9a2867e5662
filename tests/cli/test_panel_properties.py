"""Seeded random problems with several models, against enumeration. ELSEWISE_CASES draws more."""

import numpy as np
import pytest
from oracle import CASES, check_answers, check_proofs
from panel_tasks import random_panel_task

pytestmark = pytest.mark.stated


def searched(task, answers):
    """Checks that just the rows that today's models accept are `already`, and returns the other rows' lines."""
    margins = task.margin_today(task.rows)[answers.cf_row]
    is_clear = abs(margins) > 1e-3
    assert list((answers.cf_status == "already")[is_clear]) == list(margins[is_clear] > 0)
    rest = answers[answers.cf_status != "already"]
    answered = rest.dropna(subset="cf_distance")
    assert answered.empty or task.runtimes_accept(answered)
    return rest


@pytest.mark.parametrize(("whole", "method"), [(True, "search"), (True, "observed"), (False, "search")])
def test_proofs_agree_with_enumeration(bench, whole, method):
    """From `observed`, the proof must find the optimum itself."""
    statuses = []
    for seed in range(CASES // 3):
        print("seed", seed)
        task = random_panel_task(seed + 100_000 * (method == "observed"), whole)
        answers = searched(task, task.explain(bench, f"--prove --method {method} --options 2 --time-limit 0.5"))
        check_answers(task, answers, minimal=False)
        check_proofs(task, answers)
        statuses += list(answers.groupby("cf_row").cf_status.first())
    print(dict(zip(*np.unique(statuses, return_counts=True), strict=True)))
    assert {"optimal", "impossible"} <= set(statuses)
    assert np.isin(statuses, ["optimal", "impossible"]).mean() >= (0.98 if whole else 0.9)


def test_the_search_is_near_the_enumerated_optimum_and_its_ranges_hold(bench):
    ours, best, widened = [], [], 0
    for seed in range(CASES // 2):
        print("seed", seed)
        task = random_panel_task(200_000 + seed)
        answers = searched(task, task.explain(bench, "--ranges"))
        check_answers(task, answers)
        for _, answer in answers.iterrows():
            row = task.rows.iloc[answer.cf_row]
            if (optimum := task.optimum(row)) < np.inf:
                ours.append(answer.cf_distance)
                best.append(optimum)
            if np.isnan(answer.cf_distance):
                continue
            box = task.grid(row)
            for column, levels in task.columns.items():
                ends = [answer.get(f"cf_{end}_{column}", np.nan) for end in ["min", "max"]]
                box = box[box[column] == answer[column] if levels or np.isnan(ends[0]) else box[column].between(*ends)]
            assert len(box) and (task.logit(box) > 0).all()
            widened += len(box) > 1
    ours, best = np.array(ours), np.array(best)
    answered = ~np.isnan(ours)
    ratio = np.maximum(ours, best)[answered].mean() / best[answered].mean()
    print(f"{answered.sum()} of {len(ours)} answered; ratio of means {ratio:.4f}; {widened} wide ranges")
    assert len(ours) > CASES // 2 and widened > CASES // 10
    assert answered.mean() >= 0.98
    assert ratio <= 1.02
