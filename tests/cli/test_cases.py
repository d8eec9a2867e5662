"""Real tables and trained networks, judged by ONNX Runtime, scikit-learn and reference distances."""

import itertools
import tomllib

import numpy as np
import pandas as pd
import pytest
from harness import read, runtime_outputs
from oracle import Lof, Task
from pytest import approx

pytestmark = [pytest.mark.cases, pytest.mark.stated]
TABLES = ["adult", "fico", "german"]
NETWORKS = [f"{table}/{size}" for table in TABLES for size in ["2x10", "6x50", "6x100", "6x200"]]
FREE = "--continuous --lof-max off"


class Judged:
    def __init__(self, score, bench, name):
        self.score, self.bench, self.name, self.case = score, bench, name, score.Case.named(name)
        self.rows = self.case.rejected()

    def explain(self, flags, rules=None, rows=None):
        data = self.case.model.parent / "train.csv"
        return self.bench.explain(self.case.model, data, self.rows if rows is None else rows, flags, rules)

    def ratio(self, answers, kind, norm=2, **more):
        known = self.score.reference(self.name, kind, norm, **more)
        ours = answers.set_index("cf_row").cf_distance[known.index]
        print(f"{self.name} {kind}: {ours.mean() / known.mean():.4f}")
        return ours.mean(skipna=False) / known.mean()

    def check_all_answered(self, answers, norm):
        verdicts = self.score.judge(self.case, self.rows, answers, norm)
        assert len(verdicts) == len(self.rows)
        assert verdicts.valid.all()
        assert verdicts.claimed.to_numpy() == approx(verdicts.distance.to_numpy(), abs=1e-9)

    def task(self, rules):
        columns = {c: self.case.levels.get(c) for c in self.case.features}
        return Task(columns, [], self.case.train, self.rows, tomllib.loads(rules.read_text()), 1, True, None, 20)


@pytest.fixture
def judged(score, bench, name):
    return Judged(score, bench, name)


@pytest.mark.parametrize("name", [*NETWORKS, "german-full/2x32"])
def test_every_row_is_answered_in_every_norm(judged):
    for flags, norm in [("", 1), ("--norm 2", 2), ("--norm inf", np.inf)]:
        judged.check_all_answered(judged.explain(flags), norm)


@pytest.mark.parametrize("name", NETWORKS)
def test_distances_match_the_best_known(judged):
    answers = judged.explain(f"--norm 2 {FREE}")
    judged.check_all_answered(answers, 2)
    assert judged.ratio(answers, "nearest") <= 1.02
    answers = judged.explain("--norm 2 --continuous --lof-max 1.5")
    judged.check_all_answered(answers, 2)
    assert judged.ratio(answers, "plausible") <= 1.02
    assert answers.cf_lof.max() <= 1.5 * (1 + 1e-9)
    assert judged.ratio(judged.explain("--norm 2 --lof-max off --method observed"), "observed") == approx(1, abs=1e-5)


@pytest.mark.parametrize("name", [f"{table}/6x200" for table in TABLES])
def test_the_limit_holds_by_the_definition_ties_included(judged):
    answers = judged.explain("--norm 2 --continuous --lof-max 1.5").head(5)
    assert Lof(judged.case.train)(answers) == approx(answers.cf_lof.to_numpy(), abs=1e-6)


@pytest.mark.parametrize("name", [f"{table}/2x10" for table in TABLES])
def test_distances_match_the_proved_optimum(judged):
    assert judged.ratio(judged.explain(f"--norm 1 {FREE}"), "optimum", 1) == approx(1, abs=0.02)
    assert judged.ratio(judged.explain(f"--norm inf {FREE}"), "optimum", np.inf) == approx(1, abs=0.02)
    assert judged.ratio(judged.explain("--norm 2 --lof-max off"), "optimum", whole=True) == approx(1, abs=0.02)
    capped = judged.explain(f"--norm 2 --max-changes 2 {FREE}")
    assert judged.ratio(capped, "optimum", max_changes=2) == approx(1, abs=0.02)


@pytest.mark.parametrize("name", ["fico/6x50", "adult/6x50"])
def test_the_lof_is_scikit_learns(judged, score, bench):
    data = judged.case.train.copy()
    if judged.name.startswith("adult"):
        numbers = judged.case.numeric
        data[numbers] += np.random.default_rng(0).uniform(-1e-3, 1e-3, data[numbers].shape) * judged.case.span
    answers = bench.explain(judged.case.model, data, judged.rows, "--norm 2 --continuous")
    expected = score.Case(judged.case.model, bench.folder / "data.csv").lof(answers)
    print("largest difference", np.abs(answers.cf_lof - expected).max())
    assert answers.cf_lof.to_numpy() == approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", NETWORKS)
def test_threads_and_row_order_change_nothing(judged, bench):
    judged.explain("--threads 1")
    first, first_bytes = bench.text(), bench.out.read_bytes()
    judged.explain("--threads 2")
    assert bench.out.read_bytes() == first_bytes
    shuffled = judged.rows.sample(frac=1, random_state=0)
    judged.explain("", rows=shuffled)
    assert (bench.text().iloc[:, 1:].to_numpy() == first.iloc[shuffled.index, 1:].to_numpy()).all()


@pytest.mark.parametrize("name", [*NETWORKS[:8], "german-full/2x32"])
def test_realistic_rules_hold(judged, score):
    rules = score.CASES / "rules" / f"{judged.name.split('/')[0]}.toml"
    task = judged.task(rules)
    answers = judged.explain("--options 3", rules).dropna(subset="cf_distance")
    print(judged.name, answers.cf_row.nunique(), "rows,", len(answers), "options")
    assert answers.cf_row.nunique() > len(judged.rows) / 2
    assert (judged.case.predict(answers)[0] == 1).all()
    for index, options in answers.groupby("cf_row"):
        assert task.obeys(judged.rows.iloc[index], options).all()


@pytest.mark.parametrize("name", ["german-full/2x32"])
def test_every_row_with_a_way_gets_an_answer(judged, score):
    rules = score.CASES / "rules" / "german-full.toml"
    task = judged.task(rules)
    answers = judged.explain("--lof-max off", rules)
    unanswered = answers.cf_row[answers.cf_distance.isna()]
    print(len(answers) - len(unanswered), "of", len(answers), "answered")
    for _, row in judged.rows.iloc[unanswered].iterrows():
        axes = {c: judged.case.levels.get(c) or range(row[c] + 80) for c in task.rules["actionable"]}
        for column, values in axes.items():
            values = np.array(values, object if column in judged.case.levels else float)
            obeys = task.level_obeys if column in judged.case.levels else task.number_obeys
            axes[column] = values[obeys(column, row[column], values)]
        for three in itertools.combinations(axes, 3):
            points = pd.MultiIndex.from_product([axes[c] for c in three], names=three).to_frame(index=False)
            assert not judged.case.predict(points.assign(**row.drop(list(three))))[0].any()


@pytest.mark.parametrize("name", ["sk_mlp_double", "sk_mlp_matrix", "sk_mlp_strings", "sk_wine"])
def test_other_exports_of_relu_networks(score, bench, name):
    zoo = score.CASES / "zoo"
    data, target = {
        "sk_mlp_double": ("../german-full/train.csv", "1"),
        "sk_mlp_matrix": ("../fico/train.csv", "1"),
        "sk_mlp_strings": ("../german-full/train.csv", "approved"),
        "sk_wine": ("wine.train.csv", "2"),
    }[name]
    rows = zoo / f"{name}.rejected.csv"
    answers = bench.explain(zoo / f"{name}.onnx", zoo / data, rows, f"--target {target}")[list(read(rows))]
    labels = runtime_outputs(zoo / f"{name}.onnx", answers.rename(columns=lambda c: c.replace("/", "_")))[0]
    assert set(map(str, labels)) == {target}


def references(score, name, kind):
    """For each of a case's settings: its flags, the rows that have a reference, and their distances."""
    table = pd.read_csv(score.CASES / "reference.csv").fillna({"max_changes": 0})
    table = table[(table.case == name) & (table.kind == kind)]
    for (norm, most, whole), known in table.groupby(["norm", "max_changes", "whole_numbers"]):
        flags = (
            f"--lof-max off --norm {norm:g}"
            + ("" if whole else " --continuous")
            + (f" --max-changes {most:g}" if most else "")
        )
        yield flags, known.row, known.distance.to_numpy()


@pytest.mark.parametrize("name", [name for name in NETWORKS if "6x100" not in name])
def test_live_matches_scip_and_highs(judged, score):
    for flags, rows, known in references(score, judged.name, "live"):
        answers = judged.explain(f"{flags} --method live", rows=judged.rows.iloc[rows])
        assert answers.cf_distance.to_numpy() == approx(known, abs=1e-3)
        assert (judged.case.predict(answers)[0] == 1).all()


@pytest.mark.parametrize("name", [f"{table}/2x10" for table in TABLES])
def test_mip_matches_the_proved_optimum(judged, score):
    for flags, rows, known in references(score, judged.name, "optimum"):
        answers = judged.explain(f"{flags} --method mip --time-limit 100", rows=judged.rows.iloc[rows])
        assert set(answers.cf_status) == {"optimal"}
        assert (answers.cf_lower_bound <= known + 1e-4).all()
        assert (answers.cf_distance * 0.99 <= known + 1e-4).all()
        assert (judged.case.predict(answers)[0] == 1).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_no_bound_is_above_a_known_distance(judged, score):
    settings = [(f"--norm 2 {FREE}", score.reference(judged.name, "nearest", 2))]
    settings += [("--norm 2 --continuous --lof-max 1.5", score.reference(judged.name, "plausible", 2))]
    settings += [(flags, pd.Series(known, rows)) for flags, rows, known in references(score, judged.name, "optimum")]
    for flags, known in settings:
        answers = judged.explain(f"{flags} --prove --time-limit 0.15", rows=judged.rows.iloc[known.index])
        assert (answers.cf_lower_bound <= known.to_numpy() + 1e-4).all()
        assert answers.cf_lower_bound.max() > 0


@pytest.mark.parametrize("name", ["adult/2x10", "adult/6x50", "german/2x10", "german/6x50", "german/6x100"])
def test_few_numbers_are_proved(judged):
    assert set(judged.explain(f"--norm 2 {FREE} --prove --time-limit 100").cf_status) == {"optimal"}


@pytest.mark.parametrize("name", ["fico/2x10"])
def test_an_answer_that_polishing_lengthened_is_still_proved(judged):
    answers = judged.explain(f"--norm 2 {FREE} --prove", rows=judged.rows.iloc[[11, 12, 17]])
    assert set(answers.cf_status) == {"optimal"}


@pytest.mark.parametrize("name", ["adult/6x50"])
@pytest.mark.parametrize(("method", "least"), [("cadex", 0.95), ("fimap", 0.9)])
def test_the_second_papers_methods_answer_under_rules(judged, method, least):
    rules = judged.case.model.parents[1] / "rules" / "adult.toml"
    answers = judged.explain(f"--method {method} --lof-max off", rules).dropna(subset="cf_distance")
    print(f"{method}: {len(answers)} of {len(judged.rows)}")
    assert len(answers) >= least * len(judged.rows)
    assert judged.score.judge(judged.case, judged.rows, answers, 1).valid.all()
    task = judged.task(rules)
    assert all(task.obeys(judged.rows.iloc[row], options).all() for row, options in answers.groupby("cf_row"))


@pytest.mark.parametrize("name", ["german-full/2x32"])
def test_fimap_answers_when_age_may_only_rise(judged):
    answers = judged.explain("--method fimap --lof-max off", "features.age.direction = 'up'").dropna(
        subset="cf_distance"
    )
    print(f"{len(answers)} of {len(judged.rows)}")
    assert len(answers) >= 0.9 * len(judged.rows)
    assert judged.score.judge(judged.case, judged.rows, answers, 1).valid.all()
    assert (answers.age >= judged.rows.age[answers.index]).all()
