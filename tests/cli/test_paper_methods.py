"""CADEX, FIMAP, PGD, GRACE, LORE and ReLAX, and `evaluate`."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import read, run
from models import SQUARE, M, ensemble, linear, network
from oracle import CASES, check_answers, random_task
from pytest import approx

pytestmark = pytest.mark.stated
ROW = "a,b\n2,1\n"
PLAIN = "--lof-max off --continuous"


@pytest.mark.parametrize("method", ["cadex", "grace", "pgd", "lore", pytest.param("relax", marks=pytest.mark.slow)])
def test_answers_obey_every_rule(bench, method):
    answered = []
    for seed in range(CASES // (10 if method == "relax" else 2)):
        task = random_task(seed, whole=seed % 2 > 0, rows=2)
        print("seed", seed)
        answers = task.explain(bench, f"--method {method} --options 2")
        check_answers(task, answers, minimal=False)
        answered += [
            answers[answers.cf_row == i].cf_distance.count() > 0
            for i, r in task.rows.iterrows()
            if task.optimum(r) < np.inf
        ]
    print(f"{sum(answered)} of {len(answered)} answered")
    assert np.mean(answered) > 0.3


def test_each_gradient_method_ends_where_its_definition_says(bench):
    def answer(method):
        return bench.explain(M, SQUARE, ROW, f"{PLAIN} --method {method}").loc[0, ["a", "b"]].to_numpy(float)

    # Adam moves every feature at one pace. GRACE takes the steepest alone, and overshoots by 2%.
    assert answer("cadex") == approx([4, 3], abs=0.03)
    assert answer("grace") == approx([2, 1 + 3 * 1.02], abs=1e-3)
    # PGD's least weight gives the minimum of 10 (p - 1)^2 + d^2, along the weights.
    t = np.linspace(0, 3, 30001)
    best = t[np.argmin(10 / (1 + np.exp(5 * t - 6)) ** 2 + 5 * t**2 / 100)]
    assert answer("pgd") == approx([2 + best, 1 + 2 * best], abs=0.15)


def test_cadex_masks_five_features_and_skips_the_steepest_for_options(bench):
    names = list("abcdefgh")
    model = linear([8, 7, 6, 5, 4, 3, 2, 1], -20, dict.fromkeys(names))
    data = pd.DataFrame([[0] * 8, [10] * 8], columns=names)
    answers = bench.explain(model, data, data.head(1), f"{PLAIN} --method cadex --options 3")
    assert ["".join(c for c in names if row[c]) for _, row in answers.iterrows()] == ["abcde", "bcdef", "cdefg"]
    answers = bench.explain(model, data, data.head(1), f"{PLAIN} --method cadex", "features.a.direction = 'down'")
    assert "".join(c for c in names if answers[c][0]) == "bcdef"


def test_grace_leaves_out_a_feature_that_repeats_a_steeper_one(bench):
    values = np.arange(100)
    data = pd.DataFrame({"a": values % 10, "b": values % 10, "c": values // 10})
    answer = bench.explain(linear([3, 2, 1], -30), data, data.head(1), f"{PLAIN} --method grace").iloc[0]
    assert (answer.a, answer.b, answer.c) == (9, 0, approx(3.06, abs=0.1))


HOMES = {"a": None, "b": None, "home": ["free", "own", "rent"], "job": ["no", "yes"]}
BY_HOME = {
    "network": network(HOMES, [(np.array([[0, 0, 0, 9, 0, 0, 0]]).T, [-4])]),
    "trees": ensemble(HOMES, [(3, "LEQ", 0.5, -4, 4)]),
}


def homes():
    random = np.random.default_rng(0)
    return pd.DataFrame({c: random.choice(v, 300) if v else random.normal(size=300) for c, v in HOMES.items()})


@pytest.mark.slow
@pytest.mark.parametrize(("method", "kind"), [("fimap", "network"), ("fimap", "trees"), ("cadex", "network")])
def test_a_category_alone_is_changed_where_only_it_matters(bench, method, kind):
    rows = homes().query("home != 'own'").head(50).reset_index(drop=True)
    answers = bench.explain(BY_HOME[kind], homes(), rows, f"--lof-max off --method {method}")
    assert set(answers.home) == {"own"}
    assert set(answers.cf_changes) == {1}


@pytest.mark.slow
def test_fimap_keeps_the_rules_and_repeats_on_any_threads(bench):
    task = random_task(7, rows=20)
    task.lof_max, texts = None, []
    for threads in [1, 2]:
        answers = task.explain(bench, f"--method fimap --threads {threads}")
        texts.append(bench.out.read_bytes())
    check_answers(task, answers, minimal=False)
    assert answers.cf_distance.notna().any()
    assert texts[0] == texts[1]


@pytest.mark.parametrize("seed", range(3))
def test_lore_recovers_a_planted_rule(bench, seed):
    """Accepted if a is above 6 and the home is owned. The other three features are noise."""
    columns = {"a": None, "b": None, "c": None, "home": HOMES["home"], "job": HOMES["job"]}
    model = ensemble(columns, [(0, "LEQ", 6.5, -4, (4, "LEQ", 0.5, -4, 4))])
    random = np.random.default_rng(seed)
    data = pd.DataFrame({c: random.choice(v or 11, 400) for c, v in columns.items()})
    rows = data.query("a < 7 and home != 'own'").head(10).reset_index(drop=True)
    answers = bench.explain(model, data, rows, f"--lof-max off --method lore --seed {seed}")
    assert answers[list(rows)].assign(a=7).equals(rows.assign(a=7, home="own"))
    # A row's sample may hold no point right beside the cut, and its rule is then a step too strict.
    assert answers.a.isin([7, 8]).all() and (answers.a == 7).sum() >= 9


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lore", "relax"])
def test_a_seed_repeats_on_any_threads_and_another_differs(bench, method):
    texts = []
    for flags in ["--threads 1", "--threads 2", "--seed 1"]:
        data = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (200, 2)), columns=["a", "b"])
        assert bench.explain(M, data, ROW + "1,1\n", f"{PLAIN} --method {method} {flags}").cf_distance.notna().all()
        texts.append(bench.out.read_bytes())
    assert texts[0] == texts[1] != texts[2]


def test_a_fimap_proposal_that_fails_the_gate_is_not_found(bench):
    answers = bench.explain(linear([1], -50), "a\n0\n10\n", "a\n1\n", "--method fimap --lof-max off")
    assert list(answers.cf_status) == ["not_found"]


def test_a_proof_does_not_start_from_a_rejected_proposal(bench):
    """The data never show acceptance, so the generator learns nothing."""
    flags = "--method fimap --lof-max off --prove"
    answers = bench.explain(linear([1], -50.5), "a\n0\n10\n", "a\n1\n", flags, "features.a.max = 100")
    assert (answers.cf_status[0], answers.a[0]) == ("optimal", 51)


@pytest.mark.parametrize("method", ["cadex", "grace", "pgd"])
def test_trees_refuse_the_methods_that_need_a_gradient(bench, method):
    message = bench.refusal(BY_HOME["trees"], homes(), homes().head(1), f"--method {method}")
    assert "needs a gradient" in message and "search, observed, live, mip, fimap, lore and relax" in message


def test_each_measure_by_hand(bench):
    """Accepted if a + 2b + 6 (home is own) > 10.5, with b at most 3.

    The first row raises b by 1, and its neighbour in the data, (4, 1, rent), goes to (5, 3). The second raises a by 5
    and b by 3, like its neighbour (0, 1). The third is accepted already, and the fourth cannot be read.
    """
    model = network({"a": None, "b": None, "home": ["own", "rent"]}, [([[1], [2], [6], [0]], [-10.5])])
    data = "a,b,home\n0,1,rent\n4,1,rent\n10,0,own\n10,10,own\n"
    rows = "a,b,home\n5,2,rent\n0,0,rent\n9,3,own\nx,0,rent\n"
    (bench.folder / "tight.toml").write_text("frozen = ['a']\nfeatures.b.max = 2")
    words = ["evaluate", "--target=1", *bench.files(model, data, rows, "features.b.max = 3")]
    words += ["--rules", bench.folder / "tight.toml", "--methods", "search,mip", "--lof-max", "off"]
    run(*words, "--out", bench.out)
    table = read(bench.out)
    assert list(table.method) == ["search", "search", "mip", "mip"]
    loose, tight = table.iloc[0], table.iloc[1]
    assert (loose.rows, loose.answered, loose.delta) == (3, approx(2 / 3), approx(2 / 3))
    assert (loose.distance, loose.changes) == approx(((0.1 + 0.8) / 2, 1.5))
    assert loose.alpha == approx((0.1 + np.hypot(0.5, 0.3)) / 2)
    assert (loose.beta, loose.gamma) == approx((0, (0 + 2 / 3) / 2))
    assert np.isnan(loose.gap) and 0 <= table.gap[2] <= 0.01 and loose.seconds > 0
    # With a frozen, the first row takes the other home; the second also needs b = 3, and has no answer. The first's
    # neighbour needs the other home too, and then is at (4, 1).
    assert (tight.answered, tight.distance, tight.alpha, tight.gamma) == approx((1 / 3, 2, 1, 1 / 3))
    assert tight.beta == approx(np.hypot(0.1, 0.1))

    run(*words, "--out", bench.folder / "table.json")
    assert json.loads((bench.folder / "table.json").read_text())[1]["alpha"] == 1
    assert run(*words).split()[:4] == ["method", "rules", "rows", "answered"]


def test_the_outlier_share_by_hand(bench):
    # Among 0, 1, ..., 99 an answer at 50 has a LOF of 1, and one at 500 of far more than 1.5.
    data = pd.DataFrame({"a": range(100), "b": 0})
    model = network({"a": None, "b": None}, [([[1], [-450]], [-49.5])])
    rules = "features.a.max = 600\nfrozen = ['b']"
    run(
        "evaluate",
        "--target=1",
        *bench.files(model, data, "a,b\n0,0\n1,0\n2,0\n3,1\n", rules),
        "--lof-max=off",
        "--out",
        bench.out,
    )
    assert read(bench.out).outliers[0] == 0.25
