import subprocess
import sys

import pytest
from harness import LOAN, ROOT, read, runtime_outputs


@pytest.mark.slow
def test_a_cases_folder_is_built_from_a_local_table(bench):
    table = read(LOAN / "train.csv")
    table.assign(label=(table.pop(table.columns[-1]) == "approved").astype(int)).to_csv(
        bench.folder / "loan.csv", index=False
    )
    words = [ROOT / "bench" / "make_cases.py", bench.folder, "--csv", bench.folder / "loan.csv", "--networks", "2x10"]
    subprocess.run([sys.executable, *words], check=True)
    files = [bench.folder / "loan" / name for name in ["2x10.onnx", "train.csv", "2x10.rejected.csv"]]
    assert not runtime_outputs(files[0], read(files[2]))[0].any()
    assert runtime_outputs(files[0], bench.explain(*files))[0].all()
