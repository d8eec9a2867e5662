"""DiCE with its own defaults. The method is `random` or `genetic`, and the number of answers, as in `random:10`."""

import random

import dice_ml
import numpy as np
import pandas as pd
from job import Job, Network
from raiutils.exceptions import UserConfigValidationException


def main() -> None:
    job = Job()
    method, count = job.method.split(":")
    described = dice_ml.Data(dataframe=job.table, continuous_features=job.numbers, outcome_name="label")
    dice = dice_ml.Dice(described, dice_ml.Model(model=Network(job), backend="sklearn"), method=method)

    def solve(row: pd.DataFrame) -> tuple[pd.DataFrame | None, bool]:
        random.seed(0)
        np.random.seed(0)
        try:
            found = dice.generate_counterfactuals(row, int(count), desired_class=1).cf_examples_list[0]
        except UserConfigValidationException:
            return None, False
        return pd.concat([found.final_cfs_df, found.final_cfs_df_sparse]), False

    job.run(solve)


if __name__ == "__main__":
    main()
