"""For scripts/test-unsound, whose command has a fault. No claim of it that enumeration refutes may be confirmed."""

import json
from collections import Counter

import numpy as np
from harness import Bench
from tree_tasks import random_tree_task

from elsewise import verify


def test_the_checker_confirms_no_false_claim(tmp_path, capsys):
    counts, bench = Counter(), Bench(tmp_path, infers=False)
    for seed in range(400):
        task, folder = random_tree_task(seed), tmp_path / str(seed)
        task.lof_max = None
        try:
            answers = task.explain(bench, f"--prove --method observed --certificates {folder}")
        except AssertionError as error:
            # The engine's own check of a bound against its answer.
            assert "internal error: a lower bound" in str(error)
            continue
        for line in answers[answers.cf_status.isin(["optimal", "impossible"])].itertuples():
            claimed = np.inf if line.cf_status == "impossible" else 0.99 * line.cf_distance
            path = folder / f"row-{line.cf_row}.json"
            if task.optimum(task.rows.iloc[line.cf_row]) >= claimed:
                continue
            is_lowered = json.loads(path.read_text())["status"] == "bound"
            status = verify.main([str(path)])
            assert status == 3 or (status == 4 and is_lowered)
            counts["refused" if status == 3 else "lowered"] += 1
    capsys.readouterr()
    print("false claims:", dict(counts))
    assert counts["refused"] >= 5
