"""The network kernel, beside OpenBLAS.

One float32 layer of 200 by 200 with no zero among its inputs, in GFLOP/s on one thread, beside the OpenBLAS that NumPy
ships. The peak is that of fused multiply-adds in registers, in the same run. A batch of one is bound by reading the
weights. Where OpenBLAS runs its AVX2 kernels (Haswell or Zen) on a processor with AVX-512, it has half that peak.

The second table is for whole networks on rows of their data, where ours skips the units that are off.
"""

import subprocess
from pathlib import Path

import numpy as np
from benchmark import BUILD, Run, print_header
from threadpoolctl import threadpool_info
from timing import PAPERS_TABLES, Case


def main(run: Run) -> None:
    blas = next(library for library in threadpool_info() if library["internal_api"] == "openblas")

    def measure(*files: Path) -> str:
        command = [BUILD / "elsewise_kernel", blas["filepath"], "scipy_cblas_sgemm64_", *files]
        return subprocess.check_output(command, text=True).rstrip()

    print(f"\nNumPy {np.__version__}, with OpenBLAS {blas['version']} and its kernels for {blas['architecture']}.")
    print(f"\n{measure()}")
    print_header("Ours over OpenBLAS", "Batch of 1", "6", "12", "24", "48")
    for case in (Case.named(run, f"{table}/6x200") for table in PAPERS_TABLES):
        print(f"| {case} |{measure(case.model, case.data)}")
