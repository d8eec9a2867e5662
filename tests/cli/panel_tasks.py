"""The oracle's random tasks, with two to four models of mixed kinds, columns and targets."""

import itertools
from dataclasses import dataclass, fields, replace

import numpy as np
from harness import runtime_outputs
from models import ensemble, network
from oracle import Task, random_task
from tree_tasks import TreeTask, random_trees


@dataclass
class Member:
    model: object
    margin: object  # Of a frame: above 0 where the model gives what is wanted of it.
    accepts: object  # Of the runtime's output.
    target: str
    threshold: float | None = None
    is_todays: bool = True


@dataclass
class PanelTask(Task):
    members: list = ()

    @property
    def model(self):
        return self.members[0].model

    def logit(self, frame):
        return np.min([member.margin(frame) for member in self.members], axis=0)

    def margin_today(self, frame):
        return np.min([member.margin(frame) for member in self.members if member.is_todays], axis=0)

    def explain(self, bench, more=""):
        for place, member in enumerate(self.members[1:]):
            path = bench.folder / f"other{place}.onnx"
            path.write_bytes(member.model.SerializeToString())
            more += f" {'--also-model' if member.is_todays else '--robust-to'} {path} --its-target={member.target}"
            more += f" --its-threshold {member.threshold}" if member.threshold else ""
        return super().explain(bench, more)

    def runtimes_accept(self, frame):
        return all(member.accepts(runtime_outputs(member.model, frame)[0]).all() for member in self.members)


def random_layers(random, columns, outputs):
    scales = np.concatenate([np.ones(len(levels)) if levels else [0.35] for levels in columns.values()])
    widths = [len(scales), *random.integers(3, 9, random.integers(0, 3)), outputs]
    layers = [(random.normal(size=s) * 1.5 / s[0] ** 0.5, random.normal(size=s[1])) for s in itertools.pairwise(widths)]
    first = layers[0][0] * scales[:, None]
    return [(first, layers[0][1] - 4 * (scales < 1) @ first), *layers[1:]]


def three_classes(random, task):
    layers = random_layers(random, task.columns, 3)
    hidden, (weights, bias) = layers[:-1], layers[-1]

    def logits(frame):
        return np.column_stack(
            [replace(task, layers=[*hidden, (weights[:, [c]], bias[[c]])]).logit(frame) for c in range(3)]
        )

    bias -= logits(task.data).mean(axis=0) - [0, 0, 0.2]
    return Member(
        network(task.columns, layers),
        lambda frame: (scores := logits(frame))[:, 2] - scores[:, :2].max(axis=1),
        lambda output: output.argmax(axis=1) == 2,
        "2",
    )


def random_member(random, task, wish):
    """It accepts about half of the data, or more."""
    if wish == "third class":
        return three_classes(random, task)
    cut = random.uniform(0.25, 0.6)
    threshold = round(random.uniform(0.3, 0.8), 2) if wish == "threshold" else None
    needed, sign = np.log(threshold / (1 - threshold)) if threshold else 0, -1 if wish == "other class" else 1
    if random.random() < 0.5:
        scorer = TreeTask(*(getattr(task, field.name) for field in fields(task)))
        scorer.layers, coarse = random_trees(random, task.columns)
        # With coarse leaves, this leaves ties.
        scorer.base = (
            needed
            - np.quantile(scorer.logit(task.data), cut, method="lower")
            + 0.013 * (wish == "threshold" or not coarse)
        )
        model = ensemble(task.columns, scorer.layers, scorer.base, sigmoid=wish != "interval")
    else:
        scorer = replace(task, layers=random_layers(random, task.columns, 1))
        scorer.layers[-1][1][:] += needed - np.quantile(scorer.logit(task.data), cut) - 0.01
        model = network(task.columns, scorer.layers, last="Identity" if wish == "interval" else None)
    if wish == "interval":
        low, high = (np.quantile(scorer.logit(task.data), [cut / 2, 0.9]) + np.array([-0.0137, 0.0137])).round(4)
        return Member(
            model,
            lambda frame: np.minimum((value := scorer.logit(frame)) - low, high - value),
            lambda output: (output >= low) & (output <= high),
            f"{low}..{high}",
        )
    return Member(
        model,
        lambda frame: sign * (scorer.logit(frame) - needed),
        lambda output: sign * (output - (threshold or 0.5)) > 0,
        "1" if sign > 0 else "0",
        threshold,
    )


def random_panel_task(seed, whole=True, rows=4):
    plain, random = random_task(seed, whole), np.random.default_rng([seed, 2])
    names = list(plain.columns)
    # The second model reads every column, in the order that the oracle's LOF breaks ties by.
    read = [names[: random.integers(1, len(names) + 1)], names]
    read += [random.permutation(names)[: random.integers(1, len(names) + 1)] for _ in range(random.integers(3))]
    members = []
    for own in read:
        wish = random.choice(["class", "other class", "threshold", "interval", "third class"]) if members else "class"
        members.append(random_member(random, replace(plain, columns={str(c): plain.columns[c] for c in own}), wish))
        members[-1].is_todays = len(members) == 1 or random.random() < 0.5
    task = PanelTask(*(getattr(plain, field.name) for field in fields(plain)), members)
    today = task.margin_today(task.data)
    chosen = [*np.flatnonzero(today < -1e-3)[:rows], *np.flatnonzero(today > 1e-3)[:1]]
    task.rows = task.data.iloc[chosen or [0]].reset_index(drop=True)
    return task
