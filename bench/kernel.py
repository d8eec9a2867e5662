"""Runs kernel.cpp beside the OpenBLAS that NumPy ships, on one thread."""

import argparse
import os
import subprocess
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info
from timing import BUILD, Case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    folder = parser.parse_args().cases
    blas = next(library for library in threadpool_info() if library["internal_api"] == "openblas")
    command = [BUILD / "elsewise_kernel", blas["filepath"], "scipy_cblas_sgemm64_"]

    def run(*files: Path) -> str:
        return subprocess.check_output([*command, *files], env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, text=True)

    print(f"NumPy {np.__version__}, OpenBLAS {blas['version']} for {blas['architecture']}\n\n{run()}")
    print("| Ours over OpenBLAS | Batch of 1 | 6 | 12 | 24 | 48 |\n" + "|---" * 6 + "|")
    for case in (Case(folder, table, "6x200") for table in ["adult", "fico", "german"]):
        print(f"| {case} |{run(case.model, case.data)}", end="")


if __name__ == "__main__":
    main()
