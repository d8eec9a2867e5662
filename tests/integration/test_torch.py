"""Freshly trained PyTorch modules. scripts/test-package runs these against the installed wheel."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import elsewise

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
INPUTS = torch.tensor(DATA.to_numpy(), dtype=torch.float32)
LABELS = (INPUTS[:, 0] + INPUTS[:, 1] ** 2 > 1).long()
MODULES = {
    "logit": lambda: [nn.BatchNorm1d(8), nn.LeakyReLU(), nn.Dropout(0.1), nn.Linear(8, 1)],
    "sigmoid": lambda: [nn.GELU(), nn.Linear(8, 1), nn.Sigmoid()],
    "layer norm": lambda: [nn.LayerNorm(8), nn.ReLU(), nn.Linear(8, 1)],
    "two logits": lambda: [nn.ReLU(), nn.Linear(8, 2)],
    "log softmax": lambda: [nn.SiLU(), nn.Linear(8, 2), nn.LogSoftmax(1)],
}


def lead(kind, outputs):
    return outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs[:, 0] - (0.5 if kind == "sigmoid" else 0)


@pytest.mark.filterwarnings("error::elsewise.CallbackWarning")
@pytest.mark.parametrize("kind", MODULES)
def test_a_trained_module_accepts_its_answers(kind):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(3, 8), *MODULES[kind]())
    optimiser = torch.optim.Adam(module.parameters(), 0.05)
    for _ in range(100):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(4 * lead(kind, module(INPUTS)), LABELS.float()).backward()
        optimiser.step()
    answers = elsewise.Explainer(module, DATA).explain(DATA.head(20), target=1).to_frame()
    assert module.training
    assert set(answers.cf_status) == {"already", "found"}
    assert (lead(kind, module.eval()(torch.tensor(answers[DATA.columns].to_numpy(), dtype=torch.float32))) > 0).all()


class Spelling(nn.Module):
    """Steps that PyTorch's two exporters write in different ways."""

    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(3, 6), nn.Linear(19, 2)

    def forward(self, rows):
        hidden = self.first(rows).view(rows.size(0), -1)
        left, right = hidden.chunk(2, dim=1)
        parts = [
            nn.functional.softplus(left, beta=2),
            right.clamp(min=0),
            right.clamp(max=0.2),
            left.clamp(-0.5, 0.5),
            hidden[:, [4, 0, -1]],
            nn.functional.gelu(right, approximate="tanh"),
            torch.ones(rows.size(0), 1),
        ]
        return self.last(torch.cat(parts, dim=1)).softmax(dim=1)[:, 1]


@pytest.mark.parametrize(("dynamo", "batch"), [(True, 1), (True, 6), (False, 1), (False, 6)])
def test_both_exporters_are_read(tmp_path, dynamo, batch):
    torch.manual_seed(0)
    module, path = Spelling().eval(), tmp_path / "model.onnx"
    torch.onnx.export(module, (INPUTS[:batch],), path, dynamo=dynamo, opset_version=20 if dynamo else 17)
    answers = elsewise.Explainer(path, DATA).explain(DATA.head(10), target=1).to_frame()
    assert answers.cf_before.tolist() == pytest.approx(module(INPUTS[:10]).tolist(), abs=1e-5)


RANDOM = np.random.default_rng(1)
CODED = DATA.assign(job=RANDOM.integers(0, 4, len(DATA)), town=RANDOM.integers(0, 3, len(DATA)))


class Embedding(nn.Module):
    """Its subclasses take the same columns in different ways."""

    def __init__(self):
        super().__init__()
        self.jobs, self.towns, self.both = nn.Embedding(5, 2), nn.Embedding(3, 2), nn.Embedding(7, 2)
        self.body = nn.Sequential(nn.Linear(7, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Linear(6, 1))

    def score(self, numbers, job, town):
        return self.body(torch.cat([numbers, self.jobs(job), self.towns(town)], 1))


class OneMatrix(Embedding):
    def forward(self, rows):
        return self.score(rows[:, :3], rows[:, 3].long(), rows[:, 4].long())


class TwoTensors(Embedding):
    def forward(self, codes, numbers):
        return self.score(numbers, codes[:, 0], codes[:, 1])


class SharedTable(Embedding):
    def forward(self, numbers, codes):
        return self.body(torch.cat([numbers, self.both(codes + torch.tensor([0, 4])).flatten(1)], 1))


class ByName(Embedding):
    def forward(self, town, job, a, b, c):
        return self.score(torch.cat([a, b, c], 1), job, town)


def numbers(rows):
    return torch.tensor(rows[list("abc")].to_numpy(), dtype=torch.float32)


def codes(rows):
    return torch.tensor(rows[["job", "town"]].to_numpy(int))


CALLS = {
    "one matrix": (OneMatrix, None, lambda rows: [torch.cat([numbers(rows), codes(rows)], 1)]),
    "told apart by type": (TwoTensors, None, lambda rows: [codes(rows), numbers(rows)]),
    "listed": (SharedTable, [list("abc"), ["job", "town"]], lambda rows: [numbers(rows), codes(rows)]),
    "by name": (ByName, None, lambda rows: [*codes(rows).flip(1).T, *numbers(rows).split(1, 1)]),
}


@pytest.mark.filterwarnings("error::elsewise.CallbackWarning")
@pytest.mark.parametrize("kind", CALLS)
def test_embedded_columns_are_categories_in_one_input_or_several(kind):
    torch.manual_seed(0)
    make, features, arguments = CALLS[kind]
    module = make().eval()

    def logits(rows):
        return module(*arguments(rows)).detach().numpy().ravel()

    module.body[-1].bias.data -= float(np.quantile(logits(CODED), 0.6))
    rows = CODED[logits(CODED) < -1e-3].head(6)
    explainer = pickle.loads(
        pickle.dumps(elsewise.Explainer(module, CODED, {"frozen": list("abc")}, features=features))
    )
    answers = explainer.explain(rows, target=1, prove=True, lof_max="off").to_frame()
    assert answers.cf_before.tolist() == pytest.approx(1 / (1 + np.exp(-logits(rows))), abs=1e-5)
    for (_, row), distance in zip(rows.iterrows(), answers.cf_distance, strict=True):
        others = pd.DataFrame([dict(row, job=job, town=town) for job in range(4) for town in range(3)])
        changes = (others[["job", "town"]] != row[["job", "town"]]).sum(axis=1)
        assert distance == pytest.approx(2 * changes[logits(others) > 0].min(), nan_ok=True)
    assert set(answers.cf_status) <= {"optimal", "impossible"} and "optimal" in set(answers.cf_status)


def test_inputs_that_cannot_be_told_apart_must_be_listed():
    with pytest.raises(elsewise.InputError, match=r"several inputs \(numbers, codes\); give the columns"):
        elsewise.Explainer(SharedTable(), CODED.astype(float))


@pytest.mark.parametrize("order", ["elsewise, torch, onnx", "torch, onnx, elsewise"])
def test_it_imports_beside_torch_in_either_order(order):
    code = f"""import {order}, numpy
assert 'dense, 1 output' in elsewise.Explainer(torch.nn.Linear(2, 1), numpy.eye(2)).inspect()"""
    subprocess.run([sys.executable, "-c", code], check=True)
