"""Random derived columns, conditions, grids and scales on random models, against enumeration and DataFrame.eval."""

import numpy as np
import pandas as pd
import pytest
from expression_tasks import random_ruled_task
from harness import runtime_outputs
from oracle import CASES, check_proofs
from pytest import approx

pytestmark = pytest.mark.stated
SHARDS = 2


def explained(task, bench, flags):
    """The answers of the rows that are rejected, by the model or by a policy."""
    answers = task.explain(bench, flags)
    for index, status in answers.groupby("cf_row").cf_status.first().items():
        row = task.rows.iloc[index]
        is_accepted = task.logit(task.rows.loc[[index]])[0] > 0 and not task.breaks_policy(row)
        assert (status == "already") == is_accepted
    return answers[answers.cf_status != "already"]


def check_answers(task, answers):
    for index, options in answers.dropna(subset="cf_distance").groupby("cf_row"):
        row = task.rows.iloc[index]
        completed = task.completed(row, options)[0]
        assert options[list(task.formulas)].to_numpy(float) == approx(
            completed[list(task.formulas)].to_numpy(float), 1e-13
        )
        assert task.valid(row, completed).all()
        assert (runtime_outputs(task.model, options)[0] > 0.5).all()
        assert options.cf_distance.to_numpy() == approx(task.distance(row, options), abs=1e-9)
        assert list(options.cf_changes) == list(task.changed(row, options).sum(axis=1))


def check_ranges(task, answers):
    random = np.random.default_rng(0)
    for _, answer in answers.dropna(subset="cf_distance").iterrows():
        row, points = task.rows.iloc[answer.cf_row], pd.DataFrame({c: [answer[c]] * 100 for c in task.columns})
        for column in [
            c for c in task.columns if answer.get(f"cf_min_{c}", np.nan) < answer.get(f"cf_max_{c}", np.nan)
        ]:
            low, high = answer[f"cf_min_{column}"], answer[f"cf_max_{column}"]
            points[column] = (low + (high - low) * random.uniform(-0.5, 1.5, len(points))).clip(low, high)
        assert task.expressions_hold(row, points).all()
        assert (task.logit(task.completed(row, points)[0]) > 0).all()


@pytest.mark.parametrize("trees", [False, True])
@pytest.mark.parametrize("shard", range(SHARDS))
def test_proofs_under_expressions_agree_with_enumeration(bench, shard, trees):
    """From `observed`, a proof must find the optimum itself."""
    statuses = []
    for seed in range(3000 + shard, 3000 + CASES, SHARDS):
        print("seed", seed)
        task = random_ruled_task(seed, trees, whole=seed % 3 > 0)
        method = "search" if seed % 5 == 0 else "observed"
        answers = explained(
            task, bench, f"--prove --ranges --method {method} --options {1 + seed % 7 // 5} --time-limit 1"
        )
        check_answers(task, answers)
        check_proofs(task, answers)
        check_ranges(task, answers)
        statuses += list(answers.groupby("cf_row").cf_status.first())
    print(pd.Series(statuses).value_counts().to_dict())
    assert np.isin(statuses, ["optimal", "impossible"]).mean() > 0.9


@pytest.mark.parametrize("trees", [False, True])
def test_the_search_under_expressions_is_near_the_enumerated_optimum(bench, trees):
    pairs = []
    for seed in range(4000, 4000 + CASES // 2):
        print("seed", seed)
        task = random_ruled_task(seed, trees, whole=seed % 3 > 0)
        answers = explained(task, bench, "")
        check_answers(task, answers)
        for _, answer in answers.iterrows():
            optimum = task.optimum(task.rows.iloc[answer.cf_row])
            assert optimum == np.inf or answer.cf_status != "impossible"
            if not answer.cf_distance <= 1.05 * optimum and optimum < np.inf:
                print("row", answer.cf_row, answer.cf_distance, "for", optimum)
            pairs += [(answer.cf_distance, optimum)] * bool(optimum < np.inf)
    ours, best = np.transpose(pairs)
    answered = ~np.isnan(ours)
    ratio = np.maximum(ours, best)[answered].mean() / best[answered].mean()
    print(f"{answered.sum()} of {len(ours)} answered; ratio of means {ratio:.4f}")
    assert len(ours) > CASES / 2
    assert answered.mean() >= 0.98
    assert ratio <= 1.03
