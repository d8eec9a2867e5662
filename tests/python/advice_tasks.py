"""Random small problems under `digits`, `overshoot` and `fill`, and an oracle that follows the manual alone.

A box of real values cannot be enumerated, so the oracle has two verdicts. A point is *plausible* if no sample refutes
it, which every answer must be. It is *sure* if it is valid with room to spare, so that no bound may pass it.
"""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import lightgbm
import numpy as np
import pandas as pd
from expression_tasks import shares
from oracle import CASES, SLACK, Lof, category_rules
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LEVELS = ["x", "y", "z"]
SIZE, HOLES = 121, 12  # A column keeps an odd count of values, so its median is one of them.
SAFE_MARGIN = 1e-3
LOF_SLACK = 0.05  # Neighbours that tie but for rounding may be taken in any order.
MOST_POINTS = 20_000
MOST_BOXES = 2 * CASES  # Each costs a call of the models.

# The lowest value, the highest, and the unit of the others; 0 for any real value.
COLUMNS = [(0, 12, 1), (-6, 9, 1), (3, 130, 1), (-45, 60, 1), (1995, 2025, 1), (300, 2600, 100)]
COLUMNS += [(0, 2.6, 0.1), (-1.5, 1.5, 0.1), (0.04, 0.3, 0.01), (0.6, 25, 0)]


def is_multiple(values, step):
    counts = np.asarray(values) / step
    return abs(counts - counts.round()) < 1e-7


def digit_step(values, digits, ordinary):
    def step(sizes):
        sizes = np.minimum(abs(sizes), 5 * np.ptp(ordinary))
        return 10.0 ** (np.floor(np.log10(np.maximum(sizes, 1e-30)) + 1e-12) - digits + 1)

    unit = next((10.0**-places for places in range(-3, 4) if is_multiple(ordinary, 10.0**-places).all()), 0)
    return np.maximum(step(values), max(unit, step(abs(ordinary[ordinary != 0]).min())))


@dataclass
class Judge:
    """A fitted model, which accepts where its own `predict_proba` of the target is above the threshold."""

    model: object
    target: int
    threshold: float = 0.5
    slopes: dict = field(default_factory=dict)  # Of a network's logit at most. Other models' extremes are sampled.

    def margin(self, frame):
        return logit(self.model.predict_proba(frame)[:, self.target]) - logit(self.threshold)


@dataclass
class AdviceTask:
    data: pd.DataFrame
    rows: pd.DataFrame
    rules: dict
    options: dict
    judges: list
    units: dict  # Of each number that a person changes.

    @property
    def features(self):
        return [column for column in self.data if column != "r"]

    @property
    def formula(self):
        """That of the derived column r, which reads a and b."""
        return self.rules.get("derived", {}).get("r")

    def rule(self, column):
        return self.rules["features"].get(column, {})

    @cached_property
    def ordinary(self):
        values = {column: self.data[column].dropna().to_numpy() for column in self.data if column != "k"}
        return {column: seen[~np.isin(seen, self.rule(column).get("special", []))] for column, seen in values.items()}

    @cached_property
    def usual(self):
        return {c: np.median(self.ordinary[c]) if c != "k" else self.data.k.mode()[0] for c in self.features}

    def is_whole(self, column):
        return self.units[column] >= 1 and not self.options["continuous"]

    def frame(self, columns):
        """With the data's types, and the derived column."""
        frame = pd.DataFrame(columns)[self.features].astype(self.data.dtypes[self.features])
        if self.formula:
            frame["r"] = frame.eval(self.formula, engine="python").replace([np.inf, -np.inf], np.nan)
        return frame[self.data.columns]

    def changed(self, row, frame):
        return pd.DataFrame({c: frame[c].notna() if pd.isna(row[c]) else frame[c] != row[c] for c in self.features})

    # The rules.

    def on_grid(self, column, origin, new):
        rule = self.rule(column)
        if "digits" in rule:
            return is_multiple(new, digit_step(new, rule["digits"], self.ordinary[column]))
        if "step" in rule:
            return is_multiple(new - origin, rule["step"])
        if "multiple_of" in rule:
            return is_multiple(new, rule["multiple_of"])
        return is_multiple(new, 1) | (not self.is_whole(column))

    def number_obeys(self, column, own, new):
        rule, seen, is_empty = self.rule(column), self.ordinary[column], np.isnan(own)
        stays = np.isnan(new) if is_empty else new == own
        if own in rule.get("special", []) or (is_empty and not rule.get("fill")):
            return stays
        inside = (new >= rule.get("min", np.fmin(seen.min(), own))) & (new <= rule.get("max", np.fmax(seen.max(), own)))
        moves = inside & ~np.isin(new, rule.get("special", []))
        if is_empty:
            return stays | (moves & self.on_grid(column, self.usual[column], new))
        for key, sign, forbidden in [("max_increase", 1, "down"), ("max_decrease", -1, "up")]:
            moves &= sign * (new - own) <= (0 if rule.get("direction") == forbidden else rule.get(key, np.inf) + SLACK)
        return (stays & inside) | (moves & self.on_grid(column, own, new))

    def levels_open_to(self, own):
        rule = self.rule("k")
        if pd.isna(own):
            return [own, *(rule.get("allowed", LEVELS) if rule.get("fill") else [])]
        allowed = rule["moves"].get(own, []) if "moves" in rule else rule.get("allowed", LEVELS)
        if "direction" in rule:
            order = rule["order"] if rule["direction"] == "up" else rule["order"][::-1]
            allowed = order[order.index(own) :]
        return sorted({own, *allowed})

    def obeys(self, row, frame):
        changed = self.changed(row, frame)
        ok = changed.sum(axis=1) <= self.rules.get("max_changes", np.inf)
        ok &= ~changed[self.rules.get("frozen", [])].any(axis=1)
        for column in self.units:
            ok &= self.number_obeys(column, row[column], frame[column].to_numpy())
        if "k" in frame:
            ok &= frame.k.isin(self.levels_open_to(row.k))
        if self.formula:
            ok &= frame.r.notna() | ~(changed.a | changed.b)
        for link in self.rules.get("link", []):
            start = row if link.get("on") == "changes" else dict.fromkeys(link["terms"], 0)
            ok &= sum(factor * (frame[c] - start[c]) for c, factor in link["terms"].items()) <= link["max"] + SLACK
        for condition in self.rules.get("require", []):
            ok &= frame.eval(condition["that"], engine="python")
        return ok.to_numpy()

    def distance(self, row, frame):
        parts, changed = [], self.changed(row, frame)
        for column in self.features:
            rule, own = self.rule(column), row[column]
            cost = rule.get("cost", 1)
            up, down = (cost["up"], cost["down"]) if isinstance(cost, dict) else (cost, cost)
            if pd.isna(own) or (column == "k" and "order" not in rule):
                parts += [up * changed[column].to_numpy()] * (1 if pd.isna(own) else 2)
                continue
            if column == "k":
                move = (np.array([rule["order"].index(level) for level in frame.k]) - rule["order"].index(own)) / 2
            elif self.rules.get("scale") == "percentile":
                move = shares(self.ordinary[column], frame[column]) - shares(self.ordinary[column], own)
            else:
                move = (frame[column].to_numpy() - own) / (self.data[column].max() - self.data[column].min())
            parts.append(np.where(move > 0, up * move, -down * move))
        return np.linalg.norm(np.column_stack(parts), self.options["norm"], axis=1)

    # The models.

    def margin(self, frame):
        return np.min([judge.margin(frame) for judge in self.judges], axis=0)

    def samples(self, column, start, end):
        """Real values from `start` to `end`. LightGBM cuts between values of the data or around 0, so each of its cells
        there has one."""
        low, high = sorted([start, end])
        seen = np.r_[self.data[column].dropna(), self.data[column].median(), 0]
        return np.unique(np.r_[np.linspace(low, high, 9), seen[(seen > low) & (seen < high)]])

    def run_beyond(self, column, own, new, is_sure):
        """One side of the box. A doubtful end counts only against a sure point."""
        seen, extra = self.ordinary[column], self.rules.get("overshoot", 0) * (new - own)
        if not abs(extra) > 0 or not (is_sure or seen.min() <= new <= seen.max()):
            return np.array([new])
        if self.is_whole(column):
            extra = np.sign(extra) * np.ceil(abs(extra))
        else:
            extra *= 1 + (1e-4 if is_sure else -1e-4)
        end = np.clip(new + extra, min(new, seen.min()), max(new, seen.max()))
        return np.arange(min(new, end), max(new, end) + 1) if self.is_whole(column) else self.samples(column, new, end)

    def box(self, row, point, is_sure):
        """Its samples, and the widest gap between them along each real column."""
        sides = {c: self.run_beyond(c, row[c], point[c], is_sure) if c != "k" else [point.k] for c in self.features}
        gaps = {c: np.diff(sides[c]).max(initial=0) for c in self.units if not self.is_whole(c)}
        box = self.frame(pd.MultiIndex.from_product(sides.values(), names=list(sides)).to_frame(index=False))
        if not self.formula or pd.isna(point.r):
            return box, gaps
        box = box.dropna(subset="r")
        if not is_sure or not (gaps.get("a") or gaps.get("b")):
            return box, gaps
        if "/" in self.formula and box.b.min() <= 0 <= box.b.max():
            return None, gaps
        # The formula is monotone in each column. As if r moved by itself, this box holds the true one.
        values = self.samples("r", box.r.min(), box.r.max())
        box = box.drop(columns="r").merge(pd.Series(values, name="r"), how="cross")
        return box[self.data.columns], gaps | {"r": np.diff(values).max(initial=0)}

    def box_is_accepted(self, row, point, is_sure):
        box, gaps = self.box(row, point, is_sure)
        if not is_sure:
            return self.margin(box).min() > 0
        return box is not None and all(
            judge.margin(box).min() > SAFE_MARGIN + sum(judge.slopes.get(c, 0) * gap / 2 for c, gap in gaps.items())
            for judge in self.judges
        )

    def far_corners_are_accepted(self, row, frame):
        """A quick first test of many boxes."""
        ok = np.ones(len(frame), bool)
        far = {}
        for column in self.units:
            runs = {new: self.run_beyond(column, row[column], new, False) for new in frame[column].dropna().unique()}
            far[column] = frame[column].map({new: run[-1 if new > row[column] else 0] for new, run in runs.items()})
        for count in range(len(far) + 1):
            corners = [frame.assign(**dict(some)) for some in itertools.combinations(far.items(), count)]
            corners = self.frame(pd.concat(corners))
            is_undefined = corners.r.isna().to_numpy() & (count > 0) if self.formula else False
            ok &= ((self.margin(corners) > 0) | is_undefined).reshape(-1, len(frame)).all(axis=0)
        return ok

    @cached_property
    def lof(self):
        def whole(frame):
            return frame[self.features].fillna(self.usual).astype({"k": object} if "k" in frame else {})

        lof = Lof(whole(self.data))
        return lambda frame: lof(whole(frame))

    def is_typical(self, frame, slack):
        limit = self.options["lof_max"]
        return np.ones(len(frame), bool) if limit == "off" else self.lof(frame) <= limit * (1 + slack)

    # The verdicts.

    def is_plausible(self, row, frame):
        ok = self.obeys(row, frame) & self.is_typical(frame, LOF_SLACK)
        return np.array([is_ok and self.box_is_accepted(row, frame.iloc[i], False) for i, is_ok in enumerate(ok)], bool)

    def sure_points(self, row, frame):
        """Gives their labels lazily, in the frame's order."""
        for test in [self.obeys, lambda _, some: self.margin(some) > SAFE_MARGIN, self.far_corners_are_accepted]:
            frame = frame[test(row, frame)] if len(frame) else frame
        for first in range(0, min(len(frame), MOST_BOXES), 32):
            some = frame.iloc[first : first + 32]
            for label, point in some[self.is_typical(some, -LOF_SLACK)].iterrows():
                if self.box_is_accepted(row, point, True):
                    yield label

    def values(self, column, own):
        """All that a grid can allow, and more. Without a grid they are a sample of the real values."""
        rule, seen = self.rule(column), self.ordinary[column]
        low, high = (
            np.nanmin([seen.min(), own, rule.get("min", own)]),
            np.nanmax([seen.max(), own, rule.get("max", own)]),
        )
        unit = min(self.units[column], 1) or 0.01
        steps = (self.usual[column] if np.isnan(own) else own) + rule.get("step", 0) * np.arange(-99, 100)
        values = np.r_[(np.arange(np.floor(low / unit), high / unit + 1) * unit).round(9), steps.round(12)]
        return np.r_[own, np.unique(values[(values >= low) & (values <= high) & ~(abs(values - own) < SLACK)])]

    def points(self, row, columns=None, within=np.inf):
        """Those that change only `columns` and are closer than `within`, the closest first. Too many are thinned."""
        sides = {column: [row[column]] for column in self.features}
        for column in columns or self.features:
            if column == "k":
                sides[column] = self.levels_open_to(row.k)
                continue
            values = self.values(column, row[column])
            values = values[self.number_obeys(column, row[column], values)]
            sides[column] = values[self.distance(row, self.frame({**row, column: values})) < within]
        while np.prod(list(map(len, sides.values()))) > MOST_POINTS:
            longest = max(sides, key=lambda column: len(sides[column]))
            sides[longest] = sides[longest][::2]
        frame = self.frame(pd.MultiIndex.from_product(sides.values(), names=list(sides)).to_frame(index=False))
        distances = self.distance(row, frame)
        order = np.argsort(distances)
        return frame.iloc[order[distances[order] < within]]

    def closest(self, row, columns=None, within=np.inf, earlier=()):
        """The closest sure point that leaves alone a feature of each `earlier` set, as a frame; or None."""
        points = self.points(row, columns, within)
        for changed in earlier:
            points = points[(~self.changed(row, points) & changed).any(axis=1)]
        label = next(self.sure_points(row, points), None)
        return None if label is None else points.loc[[label]]


def random_values(random, column, size):
    low, high, unit = column
    values = low + (high - low) * random.beta(1.5, 1.5, size)
    return (np.round(values / unit) * unit).round(9) + 0.0 if unit else values


def random_judge(random, kind, data, target, share):
    """It accepts about this share of the data. Trees learn much noise, which leaves needles to overshoot."""
    numbers = [column for column in data if column != "k"]
    scaled = ((data[numbers] - data[numbers].mean()) / data[numbers].std()).fillna(0)
    signal = scaled @ random.normal(size=len(numbers)) + 1.5 * random.normal(size=len(data))
    signal += (data.k == "x") * random.normal() if "k" in data else 0
    steps = [SimpleImputer(strategy="median", add_indicator=random.random() < 0.4), StandardScaler()]
    encoders = [(make_pipeline(*steps[: 1 if "trees" in kind else 2]), numbers)]
    encoders += [(make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["k"])] * ("k" in data)
    if "trees" in kind:
        last = lightgbm.LGBMClassifier(n_estimators=6, num_leaves=7, learning_rate=0.6, n_jobs=1, verbose=-1)
        last.set_params(min_child_samples=3, min_data_in_bin=1, min_data_per_group=1, cat_smooth=0)
    else:
        last = LogisticRegression() if kind == "linear" else MLPClassifier([5], max_iter=1, random_state=0)
    model = last if kind == "trees" else make_pipeline(make_column_transformer(*encoders, sparse_threshold=0), last)
    judge = Judge(model.fit(data, (signal > signal.median()).astype(int)), target)
    if kind == "network":
        last.coefs_ = [random.normal(size=weights.shape) * 0.7 for weights in last.coefs_]
        slopes = (abs(last.coefs_[0]) @ abs(last.coefs_[1]))[: len(numbers), 0]
        judge.slopes = dict(zip(numbers, slopes / model[0].transformers_[0][1][1].scale_[: len(numbers)], strict=True))
    judge.threshold = round(np.quantile(model.predict_proba(data)[:, target], 1 - share).clip(0.02, 0.98), 3) + 4e-4
    return judge


def number_rules(random, column, keys, is_crowded):
    low, high, unit = column
    unit, span = unit or 0.5, high - low

    def amount(share):
        return round(max(round(share * span / unit), 1) * unit, 9)

    others = {
        "direction": str(random.choice(["up", "down"])),
        "min": round(low + amount(0.2) * random.choice([-1, 1]), 9),
        "max": round(high + amount(0.2) * random.choice([-1, 1]), 9),
        "max_increase": amount(0.35),
        "max_decrease": amount(0.35),
        "cost": [2.5, 0.3, {"up": 0.4, "down": 1.5}][random.integers(3)],
        "special": [round(low + amount(0.6) * random.choice([-1, 1]), 9)],
    }
    rule = {key: value for key, value in others.items() if is_crowded and random.random() < 0.17}
    if "digits" in keys and random.random() < 0.85:
        rule["digits"] = int(random.integers(1, 3)) + 2 * (low > 1000)
    elif is_crowded and random.random() < 0.3:
        rule[str(random.choice(["step", "multiple_of"]))] = amount(0.12)
    return rule


def joint_rules(random, data, rows):
    """Each holds on most of the data."""
    spans = data[["a", "b"]].max() - data[["a", "b"]].min()
    terms = {"a": 1.0, "b": float(f"{random.choice([-1, 1]) * spans.a / spans.b:.1g}")}
    link = {"terms": terms, "max": float(f"{(data.a + terms['b'] * data.b).quantile(0.8):.4g}")}
    if rows[["a", "b"]].notna().all(axis=None) and random.random() < 0.5:
        link = {"terms": terms, "on": "changes", "max": 0}
    that = f"a <= {data.a.quantile(0.6) + 0.003:.3f} or b >= {data.b.quantile(0.4) + 0.003:.3f}"
    rules = {
        "max_changes": int(random.integers(1, 3)),
        "frozen": [str(random.choice(["a", "b"]))],
        "scale": "percentile",
        "link": [link],
        "require": [{"that": that}],
    }
    return {key: value for key, value in rules.items() if random.random() < 0.2}


KEYS = [keys for count in (1, 2, 3) for keys in itertools.combinations(["digits", "overshoot", "fill"], count)]
KINDS = ["trees", "imputed trees", "linear", "network"]


def random_advice_task(seed, kind, rows=3):
    """Seeds take the sets of keys in turn. Two tasks in three have other rules too."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    keys, is_crowded = KEYS[seed % len(KEYS)], random.random() < 2 / 3
    columns = {name: COLUMNS[random.integers(len(COLUMNS))] for name in "abc"[: 2 + (random.random() < 0.3)]}
    features = {name: number_rules(random, column, keys, is_crowded) for name, column in columns.items()}
    table = pd.DataFrame({name: random_values(random, column, SIZE + 60) for name, column in columns.items()})
    for name, rule in features.items():
        if "special" in rule:
            table.loc[random.choice(len(table), 6), name] = rule["special"][0]
    if random.random() < 0.5:
        table["k"] = pd.Categorical(random.choice(LEVELS, len(table), p=random.permutation([0.6, 0.25, 0.15])))
        features["k"] = category_rules(random, LEVELS) if is_crowded else {}
    for name in list(table) if "fill" in keys or random.random() < 0.2 else []:
        if random.random() < 0.75:
            holes = [*random.choice(SIZE, HOLES, replace=False), *random.choice(range(SIZE, len(table)), 35)]
            table.loc[holes, name] = np.nan
        # The median of a column with codes is left in no doubt.
        if "fill" in keys and random.random() < 0.9 and not {"step", "special"} <= set(features[name]):
            features[name]["fill"] = True

    rules = {"infer": False, "features": features}
    if "overshoot" in keys:
        rules["overshoot"] = [0.25, 0.5, 1.0][random.integers(3)]
    if is_crowded:
        rules |= joint_rules(random, table[:SIZE], table[SIZE:])
    if is_crowded and random.random() < 0.3:
        rules["derived"] = {"r": f"a {random.choice(list('+-*/'))} b"}
        table["r"] = table.eval(rules["derived"]["r"], engine="python").replace([np.inf, -np.inf], np.nan)
    has_limit = is_crowded and "scale" not in rules and random.random() < 0.3
    options = {
        "target": int(random.integers(2)),
        "norm": [1, 2, np.inf][random.integers(3)],
        "continuous": bool(random.random() < 0.15),
        "lof_max": 1.25 if has_limit else "off",
    }

    data, fresh = table[:SIZE], table[SIZE:]
    judges = [random_judge(random, kind, data, options["target"], 0.4)]
    if is_crowded and random.random() < 0.25:
        judges.append(random_judge(random, str(random.choice(KINDS)), data, int(random.integers(2)), 0.75))
    options["threshold"] = judges[0].threshold
    rejected = fresh[judges[0].margin(fresh) < -SAFE_MARGIN].head(rows).reset_index(drop=True)
    return AdviceTask(data, rejected, rules, options, judges, {name: column[2] for name, column in columns.items()})
