"""DiCE by gradients, on the case's own weights. The method is `gradient:ANSWERS:STEPS`."""

import dice_ml
import numpy as np
import pandas as pd
import torch
from job import Job, Network


def in_torch(network: Network) -> torch.nn.Sequential:
    modules = []
    for weights, bias in network.layers:
        layer = torch.nn.Linear(*weights.shape)
        layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias.ravel())})
        modules += [layer.requires_grad_(False), torch.nn.ReLU()]
    return torch.nn.Sequential(*modules[:-1], torch.nn.Sigmoid())


def main() -> None:
    job = Job()
    count, steps = map(int, job.method.split(":")[1:])
    network = Network(job)
    described = dice_ml.Data(dataframe=job.table, continuous_features=job.numbers, outcome_name="label")
    model = dice_ml.Model(model=in_torch(network), backend="PYT", func="ohe-min-max")
    dice = dice_ml.Dice(described, model, method="gradient")
    rows = job.rows[job.data.columns]
    # DiCE encodes the rows itself, and must order the columns as the network does.
    np.testing.assert_allclose(model.get_output(rows)[:, 0], network.predict_proba(rows)[:, 1], atol=1e-4)

    def solve(row: pd.DataFrame) -> tuple[pd.DataFrame | None, bool]:
        np.random.seed(0)
        # The public call raises if it finds none. Sparsity after the descent is no part of the distance compared here.
        found = dice._generate_counterfactuals(
            row, count, desired_class=1, min_iter=steps, max_iter=steps, posthoc_sparsity_param=None
        )
        return found.final_cfs_df, False

    job.run(solve)


if __name__ == "__main__":
    main()
