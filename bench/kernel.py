"""Runs kernel.cpp beside the OpenBLAS that NumPy ships, on one thread."""

import os
import subprocess

import numpy as np
from threadpoolctl import threadpool_info
from timing import BUILD

if __name__ == "__main__":
    blas = next(library for library in threadpool_info() if library["internal_api"] == "openblas")
    print(f"NumPy {np.__version__}, OpenBLAS {blas['version']} for {blas['architecture']}\n", flush=True)
    command = [BUILD / "elsewise_kernel", blas["filepath"], "scipy_cblas_sgemm64_"]
    subprocess.check_call(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
