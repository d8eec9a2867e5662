"""`live`, `mip` and `--write-mip`, against enumeration and HiGHS."""

import highspy
import numpy as np
import pandas as pd
import pytest
from harness import LOAN
from models import SQUARE, M, network
from oracle import CASES, check_answers, check_proofs, random_task
from pytest import approx

pytestmark = pytest.mark.stated
ROW = "a,b\n2,1\n"
PLAIN = "--lof-max off --continuous"


def small_task(seed, whole=True):
    """Few rows and neighbours, so that the LOF's program is small."""
    task = random_task(seed, whole, rows=2, size=16)
    task.k = 1 + seed % 3
    task.lof_max = [None, 1, 1.15][seed // 3 % 3]
    return task


def test_live_stays_in_the_live_polytope(bench):
    model = network({"x": None, "y": None}, [([[1, 1], [-1, 1]], [0, -0.5]), ([[1], [1]], [-0.6])])
    files = model, "x,y\n0,0\n1,1\n", "x,y\n0.3,0.1\n"
    live = bench.explain(*files, f"{PLAIN} --norm 2 --method live").iloc[0]
    assert (live.cf_status, live.x, live.y) == ("found", approx(0.55, abs=1e-4), approx(0.55, abs=1e-4))
    mip = bench.explain(*files, f"{PLAIN} --norm 2 --method mip --gap 0.001").iloc[0]
    assert (mip.cf_status, mip.cf_distance) == ("optimal", approx(0.25, abs=3e-4))


@pytest.mark.parametrize("method", ["live", "mip"])
@pytest.mark.parametrize(("flags", "x"), [("", 3), ("--threshold 0.9", 5.2124)])
def test_several_classes(bench, method, flags, x):
    model = network({"x": None}, [([[0, 1, 2]], [1, 0, -3])])
    answers = bench.explain(model, "x\n0\n10\n", "x\n0\n", f"{PLAIN} --target 2 --gap 0.0001 --method {method} {flags}")
    assert answers.x[0] == approx(x, abs=1e-3)


def test_live_says_when_its_polytopes_hold_no_answer(bench):
    """The data are accepted only where x and y are both above 1, out of reach of one change. x = 3 alone would do."""
    model = network({"x": None, "y": None}, [([[1, 0], [0, 1]], [-1, -1]), ([[1], [1]], [-1.5])])
    files = model, "x,y\n0,0\n3,3\n", "x,y\n0,0\n"
    answer = bench.explain(*files, f"{PLAIN} --method live --max-changes 1").iloc[0]
    assert answer.cf_status == "not_found"
    assert answer.cf_note.endswith("it is proved that there is no such answer in the 1 nearest live polytope")
    assert bench.explain(*files, f"{PLAIN} --method live --max-changes 2").cf_status[0] == "found"
    proved = bench.explain(*files, f"{PLAIN} --method live --max-changes 1 --prove").iloc[0]
    assert (proved.cf_status, pd.isna(proved.cf_note)) == ("optimal", True)


def test_mip_from_a_cold_start_is_as_exact(bench):
    for seed in range(CASES // 4):
        task = small_task(seed)
        answers = task.explain(bench, "--method mip --cold-start --time-limit 60")
        check_answers(task, answers)
        check_proofs(task, answers)


def test_mip_takes_no_tie_for_an_answer(bench):
    answer = bench.explain(M, SQUARE, ROW, "--lof-max off --method mip").iloc[0]
    assert (answer.a, answer.b) in [(2, 5), (3, 4)]


def test_live_with_all_polytopes_agrees_with_enumeration(bench):
    compared = 0
    for seed in range(CASES):
        task = small_task(seed)
        print("seed", seed)
        answers = task.explain(bench, "--method live --polytopes all")
        check_answers(task, answers, minimal=False)
        anchors = task.sums(task.data[task.logit(task.data) > 1e-4])[0] > 0

        def is_live(points, task=task, anchors=anchors):
            sums = task.sums(points)[0][:, None, :]
            return np.where(anchors, sums >= -1e-9, sums <= 1e-9).all(axis=2).any(axis=1)

        for (_, row), distance in zip(task.rows.iterrows(), answers.cf_distance.fillna(np.inf), strict=True):
            assert distance == approx(task.optimum(row, among=is_live))
            compared += distance < np.inf
    assert compared > CASES / 2


@pytest.mark.parametrize("whole", [True, False])
def test_mip_agrees_with_enumeration(bench, whole):
    statuses = []
    for seed in range(CASES // 2):
        task = small_task(seed, whole)
        task.lof_norm = [2, 1, np.inf][seed // 9 % 3]
        print("seed", seed)
        answers = task.explain(bench, "--method mip --options 2 --time-limit 60")
        check_answers(task, answers)
        check_proofs(task, answers)
        statuses += list(answers.cf_status)
    print(pd.Series(statuses).value_counts())
    assert np.isin(statuses, ["optimal", "impossible"]).mean() > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_highs_solves_a_written_model_to_the_same_optimum(bench, suffix):
    path, compared = bench.folder / f"model.{suffix}", 0
    for seed in range(18):
        task = small_task(seed, whole=False)
        # Without ties, among which the written model may choose.
        numbers = [c for c, levels in task.columns.items() if not levels]
        task.data[numbers] += np.random.default_rng(seed).uniform(0, 0.3, task.data[numbers].shape)
        task.norm = [1, np.inf][seed % 2]
        task.lof_norm = np.inf if len(numbers) == len(task.columns) else 1
        task.rows = task.rows.head(1)
        if "no room" in str(task.explain(bench).cf_note[0]):
            continue
        answer = task.explain(bench, f"--method mip --gap 0.0001 --write-mip {path}").iloc[0]
        solver = highspy.Highs()
        solver.silent()
        solver.readModel(str(path))
        solver.setOptionValue("mip_feasibility_tolerance", 1e-8)
        solver.run()
        if answer.cf_status == "impossible":
            assert solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible
        else:
            assert solver.getObjectiveValue() == approx(answer.cf_distance, rel=1e-3, abs=1e-4), seed
            compared += 1
    assert compared > 8


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (ROW, "--lof-max off --norm 2", "--norm 1 or inf"),
        (ROW, "", "--lof-norm 1 or inf"),
        ("a,b\n8,4\n", "--lof-max off", "accepted as it is"),
        (ROW, "--method live --lof-norm 1", "search, observed, mip, cadex, fimap, pgd, grace, lore and relax take"),
    ],
)
def test_what_cannot_be_done_is_refused(bench, rows, flags, words):
    path = bench.folder / "model.lp"
    assert words in bench.refusal(M, SQUARE, rows, f"{flags} --write-mip {path}")
    assert not path.exists()


@pytest.mark.parametrize("method", ["live", "mip"])
def test_threads_change_nothing(bench, method):
    task = random_task(7, rows=10)
    task.rules, task.lof_max = {}, None
    assert task.explain(bench, f"--method {method} --threads 1").equals(
        task.explain(bench, f"--method {method} --threads 2")
    )


def test_mip_stops_on_time_with_a_true_bound(bench):
    files = LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv"
    flags = "--target approved --lof-max off"
    answers = bench.explain(*files, f"{flags} --method mip --time-limit 0.001")
    assert answers.cf_note.str.contains("time limit").all()
    assert (answers.cf_lower_bound <= bench.explain(*files, flags).cf_distance).all()
