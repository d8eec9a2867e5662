"""Real certificates, corrupted. Enumeration judges whether the claim is then false, and if so it must be refused."""

import base64
import copy
import hashlib
import itertools
import json
import math
import random

import model_file
import numpy as np
import pandas as pd
import pytest
from by_hand import model, network, run, trees

import elsewise

CLEARLY = 1e-9  # The judge computes in doubles, so it calls a claim false only by more than this.
LEVELS = ["own", "rent", "free"]
SIZES = {"a": 8, "b": 6, "c": 5}
RULES = [
    {},
    {"overshoot": 0.5},
    {"max_changes": 2, "features": {"a": {"cost": {"up": 2, "down": 0.5}}}},
    {"link": [{"on": "changes", "terms": {"a": 1, "b": -1}, "min": 0}], "frozen": ["home"]},
    {"features": {"c": {"fill": True}}},
    {"scale": "percentile", "features": {"b": {"direction": "up"}}},
    {"max_changes": 1, "overshoot": 0.3},
]
PROBLEMS = list(itertools.product(["trees", "scorecard", "linear", "network", "two models"], range(len(RULES))))
CORRUPTIONS = 60  # For each problem: 2,100 in all.


def logits(source, table):
    """The one output of a model file."""
    return model_file.outputs(json.dumps(source), pd.DataFrame(table))[1][:, 0]


def choices(feature):
    """Each allowed value, with its length and the values of its overshoot box."""
    if "levels" in feature:
        return {k: (level["length"], [level["cells"][0]]) for k, level in enumerate(feature["levels"])}
    own, found = feature["value"], {}
    if own is None:
        found[None] = 0, [np.nan]
        if "fill" not in feature:
            return found
    low, high = feature["low"], feature["high"]
    grid = [feature.get("origin", 0) + k * feature["step"] for k in range(-20, 20)] if "step" in feature else []
    assert grid or low >= high or {low, high} <= {own, own - 1, own + 1}
    for x in (x for x in [*grid, low, high, own] if x is not None and low <= x <= high):
        if own is None:
            found[x] = feature["fill"], [x]
            continue
        knots, shares = feature.get("percentiles", [[0, 1], [0, 1]])
        slopes = np.diff(shares) / np.diff(knots)
        ends = [shares[0] - 100 * slopes[0], *shares, shares[-1] + 100 * slopes[-1]]
        size = np.ptp(np.interp([x, own], [knots[0] - 100, *knots, knots[-1] + 100], ends))
        far = x
        if rule := feature.get("overshoot"):
            assert rule["whole"]
            extra = math.ceil(rule["share"] * abs(x - own) - 1e-12)
            far = max(x, min(x + extra, rule["high"])) if x > own else min(x, max(x - extra, rule["low"]))
        found[x] = size * feature["up" if x > own else "down"], range(int(min(x, far)), int(max(x, far)) + 1)
    return found


def is_false(certificate, models):
    features, bound = certificate["features"], certificate["bound"]
    allowed = [choices(feature) for feature in features]
    axes = [list(dict.fromkeys(cell for _, box in each.values() for cell in box)) for each in allowed]
    if not all(axes):
        return "answer" in certificate
    grids = np.meshgrid(*map(np.array, axes), indexing="ij")
    table = {feature["name"]: grid.ravel() for feature, grid in zip(features, grids, strict=True)}
    margins = []
    for entry, source in zip(certificate["models"], models, strict=True):
        threshold = entry.get("threshold", 0.5)
        margins.append((2 * entry["classes"][0] - 1) * logits(source, table) - math.log(threshold / (1 - threshold)))
    margin = np.min(margins, axis=0).reshape(grids[0].shape)
    for k, each in enumerate(allowed):  # The worst of each point's overshoot box.
        margin = np.stack([margin.take([axes[k].index(x) for x in box], k).min(k) for _, box in each.values()], k)

    def spread(function):
        return np.meshgrid(
            *([function(f, x, a) for x in a] for f, a in zip(features, allowed, strict=True)), indexing="ij"
        )

    distance = np.linalg.norm(spread(lambda _, x, each: each[x][0]), float(certificate["norm"]), axis=0)
    moves = spread(lambda feature, x, _: (x or 0) - (feature.get("value") or 0))
    changes = sum(spread(lambda feature, x, _: x != feature.get("value", 0)))
    obeys = changes <= certificate.get("max_changes", math.inf)
    for link in certificate["links"]:
        total = sum(factor * moves[k] for k, factor in link["factors"])
        obeys &= (link["low"] is None or total >= link["low"]) & (link["high"] is None or total <= link["high"])
    if (obeys & (margin > CLEARLY) & (distance < (math.inf if bound is None else bound - CLEARLY))).any():
        return True
    if "answer" not in certificate:
        return False
    pairs = list(zip(certificate["answer"]["values"], allowed, strict=True))
    if any(x not in each for x, each in pairs):
        return True
    at = tuple(list(each).index(x) for x, each in pairs)
    is_far = certificate["status"] == "optimal" and bound < (1 - certificate["gap"]) * distance[at] - CLEARLY
    return bool(not obeys[at] or margin[at] < -CLEARLY or is_far)


def random_model(kind, rng, data, rejected_share):
    columns = [{"name": name, "type": "float64", "takes_missing": True} for name in SIZES]
    columns.append({"name": "home", "type": "text", "levels": LEVELS})
    maps = [{"column": k, "missing": 2, "steps": [{"step": "divide", "by": n}]} for k, n in enumerate(SIZES.values())]
    maps += [{"column": 3, "level": 1}, {"column": 3, "level": 2}]

    def grow(depth, inputs):
        if depth == 0:
            return rng.normal()
        return int(rng.choice(inputs)), rng.uniform(0.1, 0.8), grow(depth - 1, inputs), grow(depth - 1, inputs)

    if kind in ("linear", "network"):
        shapes = itertools.pairwise([5, 1] if kind == "linear" else [5, 6, 4, 1])
        layers = [(rng.normal(size=shape).tolist(), (rng.normal(size=shape[1]) / 4).tolist()) for shape in shapes]
        part = network(*layers, maps=maps)
    else:
        grown = [grow(3, range(5)) if kind == "trees" else grow(2, [k % 5]) for k in range(8)]
        part = trees(*grown, maps=maps)
    source = model(part, columns=columns, outputs="logits", classes=["no", "yes"])
    constant = part["base"] if "base" in part else part["layers"][-1]["bias"]
    constant[0] -= np.quantile(logits(source, data), rejected_share) + 1e-3
    return source


def real_certificates(folder, kind, rules, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({name: (size * rng.random(200) ** 1.3) // 1 for name, size in SIZES.items()})
    data["home"] = rng.choice(LEVELS, len(data))
    if "c" in rules.get("features", {}):
        data.loc[data.index % 2 == 0, "c"] = np.nan
    paths = []
    for one in ["scorecard", "network"] if kind == "two models" else [kind]:
        paths.append(folder / f"{one}.json")
        paths[-1].write_text(json.dumps(source := random_model(one, rng, data, 0.75 if one == kind else 0.4)))
    explainer = elsewise.Explainer(paths[0], data, rules | {"infer": False}, also=paths[1:] or None)
    for norm in 1, 2, "inf":
        options = {"target": "yes", "norm": norm, "prove": True, "lof_max": "off", "threads": 1, "progress": False}
        explainer.explain(data[logits(source, data) < 0][:4], certificates=folder / str(norm), **options)
        assert run(folder / str(norm))[0] == 0
        for path in sorted((folder / str(norm)).glob("row*.json")):
            certificate = json.loads(path.read_text())
            yield certificate, [json.loads(path.with_name(m["file"]).read_text()) for m in certificate["models"]]


def raise_the_bound(certificate, _, chance):
    if certificate["bound"] is not None:
        certificate["bound"] *= chance.choice([1.001, 1.02, 1.1, 1.5])
        if chance.random() < 0.1:
            certificate |= {"bound": None, "status": "impossible"}
            certificate.pop("answer", None)


def change_the_proof(certificate, models, chance):
    """A wrong hint alone leaves the claim true. So this hides a raised bound, or a changed model, behind it."""
    chance.choice([raise_the_bound, change_the_model])(certificate, models, chance)
    proof = certificate["proof"]
    node, way = proof[place := chance.randrange(len(proof))], chance.randrange(4)
    if way == 0:
        proof[place : place + 1] = chance.choice([[], [{}]])
    elif "at" in node:
        node["at"] += chance.choice([-1, 1])
    elif node.get("drop"):
        chance.choice(node["drop"])[way % 2 + 1] += 1 if way % 2 else -1
    elif "terms" in node:
        node["price"] = node.get("price", 0) * chance.choice([0, 0.5, 2])
        for term in node["terms"]:
            term |= {"unit": term["unit"] * chance.choice([-1, 0.5, 2])} if "unit" in term else {}


def change_the_model(_, models, chance):
    (part,) = chance.choice(models)["parts"]
    holder = chance.choice(part.get("trees") or part["layers"])
    name = chance.choice(["values", "values", "threshold"] if "trees" in part else ["weights", "bias"])
    numbers = model_file.numbers(holder[name])
    is_used = (model_file.numbers(holder["input"]) < 0) == (name == "values") if "trees" in part else numbers == numbers
    numbers[chance.choice(np.flatnonzero(is_used).tolist() or [0])] += chance.choice([-3, -0.3, 0.3, 1, 3, 10])
    holder[name] = {"float64": base64.b64encode(numbers.tobytes()).decode()}


def change_a_rule(certificate, _, chance):
    feature = chance.choice(certificate["features"])
    holder = chance.choice(feature["levels"][1:] or [{}]) if "levels" in feature else feature
    changes = [
        (holder, name, holder[name] * factor)
        for name in holder.keys() & {"up", "down", "fill", "length"}
        for factor in (0.5, 2)
    ]
    changes += [(holder, name, holder[name] + k) for name in ("low", "high") if "step" in holder for k in (-2, 2)]
    changes += [(holder["overshoot"], "share", share) for share in (0, 2) if "overshoot" in holder]
    changes += [
        (certificate, "max_changes", chance.randrange(5)),
        (certificate, "norm", chance.choice(["1", "2", "inf"])),
    ]
    changes += [(chance.choice(certificate["models"]), "threshold", chance.choice([0.2, 0.45, 0.7]))]
    changes += [(link, "low", low) for link in certificate["links"] for low in (-3, -1, 1)]
    holder, name, value = chance.choice(sorted(changes, key=lambda change: change[1]))
    holder[name] = value


def change_the_row(certificate, _, chance):
    numbers = [feature for feature in certificate["features"] if feature.get("value") is not None]
    chance.choice(numbers)["value"] += chance.choice([-2, -1, 1, 2])


def change_the_answer(certificate, models, chance):
    if "answer" not in certificate:
        return change_the_model(certificate, models, chance)
    values = certificate["answer"]["values"]
    values[place] = (values[place := chance.randrange(len(values))] or 0) + chance.choice([-1, 1])


@pytest.mark.parametrize(("kind", "rules"), PROBLEMS)
def test_every_false_claim_is_refused(tmp_path, kind, rules):
    seed = PROBLEMS.index((kind, rules))
    originals, chance, false = list(real_certificates(tmp_path, kind, RULES[rules], seed)), random.Random(seed), 0
    assert len(originals) == 12
    assert not any(is_false(*original) for original in originals)
    ways = [raise_the_bound, change_the_proof, change_the_model, change_a_rule, change_the_row, change_the_answer]
    for corrupt in ways * (CORRUPTIONS // len(ways)):
        certificate, models = copy.deepcopy(chance.choice(originals))
        if corrupt is not change_the_answer and "answer" in certificate and chance.random() < 0.7:
            certificate["status"] = "bound"  # Now only the proof can give it away.
            del certificate["answer"]
        corrupt(certificate, models, chance)
        for entry, source in zip(certificate["models"], models, strict=True):
            (tmp_path / entry["file"]).write_text(text := json.dumps(source))
            entry["sha256"] = hashlib.sha256(text.encode()).hexdigest()
        (tmp_path / "row.json").write_text(json.dumps(certificate))
        if is_false(certificate, models):
            code, printed = run(tmp_path / "row.json")
            assert code == 3, printed
            false += 1
    assert false >= CORRUPTIONS // 6
