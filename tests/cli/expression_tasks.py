"""The oracle's random tasks with random derived columns, conditions and grids, which DataFrame.eval judges."""

import re
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from oracle import SLACK, Lof, Task, random_task
from tree_tasks import random_tree_task


@dataclass
class Term:
    """An expression's text, with the expressions that it is made of. `logic` is "and", "or" or "not"."""

    text: str
    parts: tuple = ()
    logic: str = ""

    def value(self, row, frame):
        text = re.sub(r"old\((\w+)\)", lambda match: f"old_{match[1]}", self.text)
        words = set(re.findall(r"\w+", text))
        columns = {c: frame[c] for c in frame if c in words}
        columns |= {f"old_{c}": pd.Series(row[c], frame.index) for c in frame if f"old_{c}" in words}
        names = {"minimum": np.minimum, "maximum": np.maximum}
        with np.errstate(all="ignore"):
            result = pd.eval(re.sub(r"\b(min|max)\(", r"\1imum(", text), engine="python", resolvers=[columns, names])
        return np.broadcast_to(result, len(frame))

    def defined(self, row, frame):
        """Where it and all its parts are finite."""
        if not re.search(r"/|log|sqrt", self.text):
            return np.ones(len(frame), bool)
        own = np.isfinite(self.value(row, frame).astype(float))
        return np.logical_and.reduce([own, *(part.defined(row, frame) for part in self.parts)])

    def truth(self, row, frame):
        """Where it is true, and where it is false."""
        if not self.logic:
            value, defined = self.value(row, frame), self.defined(row, frame)
            return value & defined, ~value & defined
        true, false = zip(*(part.truth(row, frame) for part in self.parts), strict=True)
        if self.logic == "not":
            return false[0], true[0]
        if self.logic == "and":
            return true[0] & true[1], false[0] | false[1]
        return true[0] | true[1], false[0] & false[1]

    def reads(self, columns):
        return [c for c in columns if re.search(rf"(?<!old\()(?<!')\b{c}\b", self.text)]


class Writer:
    """Writes random expressions, whose constants come from the data so that they matter."""

    def __init__(self, random, data):
        self.random, self.data = random, data
        self.numbers = list(data.select_dtypes("number"))
        self.levels = {c: sorted(set(data[c])) for c in data if c not in self.numbers}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def number(self, depth):
        if depth == 0:
            name = self.pick(self.numbers)
            return Term(f"({name} - old({name}))" if self.random.random() < 0.12 else name)
        a, b = self.number(depth - 1), self.number(int(self.random.integers(depth)))
        forms = ["({a} + {b})", "({a} - 0.5 * {b})", "({a} * {b})", "({a} / {b})", "({a} / ({b} + 1.5))"]
        forms += ["min({a}, {b})", "max({a}, {b})", "log({a})", "log1p({a})", "sqrt({a})", "abs({a} - 4)", "(-{a})"]
        form = self.pick(forms)
        return Term(form.format(a=a.text, b=b.text), tuple(p for p, n in [(a, "{a}"), (b, "{b}")] if n in form))

    def values(self, term):
        row = self.data.iloc[0]
        return term.value(row, self.data)[term.defined(row, self.data)]

    def comparison(self, share):
        """One that about this share of the data meets."""
        kind = self.random.random()
        if self.levels and kind < 0.25:
            name = self.pick(list(self.levels))
            some = [level for level in self.levels[name] if self.random.random() < share] or self.levels[name][:1]
            forms = [
                f"{name} in {some}",
                f"{name} != '{some[0]}'",
                f"{name} == old({name})",
                f"{name} not in {some[:1]}",
            ]
            return Term(self.pick(forms))
        if kind < 0.4:
            name = self.pick(self.numbers)
            some = [value for value in range(12) if self.random.random() < share] or [4]
            return Term(self.pick([f"{name} in {some}", f"{name} != {some[0]}", f"2 <= {name} < 7"]))
        term = self.number(int(self.random.integers(3)))
        sign, values = self.pick(["<", "<=", ">", ">="]), self.values(term)
        bound = np.quantile(values, share if sign[0] == "<" else 1 - share) if len(values) else 0
        return Term(f"{term.text} {sign} {bound:.1f}", (term,))

    def condition(self, depth, share=0.75):
        logic = self.pick(["", "and", "or", "or", "not"]) if depth else ""
        if not logic:
            return self.comparison(share)
        if logic == "not":
            part = self.condition(depth - 1, 1 - share)
            return Term(f"not ({part.text})", (part,), logic)
        parts = [self.condition(depth - 1, share**0.5 if logic == "and" else 1 - (1 - share) ** 0.5) for _ in "ab"]
        return Term(f" {logic} ".join(f"({p.text})" if p.logic else p.text for p in parts), tuple(parts), logic)

    def formula(self, name):
        """It spreads over about the values that the model expects, and is defined on most of the data."""
        if self.random.random() < 0.15:
            parent = self.pick(self.numbers)
            return Term(f"old({name}) + {parent} - old({parent})")
        while True:
            term = self.number(int(self.random.integers(1, 3)))
            if self.levels and self.random.random() < 0.2:
                category = self.pick(list(self.levels))
                term = Term(f"({term.text} + 2 * ({category} == '{self.levels[category][0]}'))", (term,))
            values = self.values(term)
            if len(values) > len(self.data) / 2 and values.std() > 0.01:
                return Term(f"({term.text} - {values.mean():.2f}) * {1.6 / values.std():.3f} + 4.5", (term,))


def shares(column, values):
    """The percentile scale, as docs/internals/problem.md defines it."""
    column = np.sort(column)
    points = np.unique(column)
    if len(points) > 101:
        points = np.unique(column[(len(column) - 1) * np.arange(101) // 100])
    below = (np.searchsorted(column, points) + np.searchsorted(column, points, "right")) / 2 / len(column)
    values = np.asarray(values, float)
    return np.interp(values, points, below) + (values - values.clip(points[0], points[-1])) / (np.ptp(points) or 1)


@dataclass
class RuledTask(Task):
    """`columns` are those that a person changes. The model is that of `scored`."""

    scored: Task = None
    formulas: dict = None
    conditions: list = None
    policies: list = None

    @property
    def model(self):
        return self.scored.model

    def in_shares(self, frame):
        numbers = [c for c, levels in self.columns.items() if not levels]
        return frame.assign(**{c: shares(self.ordinary(c), frame[c]) for c in numbers if c in frame})

    @cached_property
    def lof(self):
        seen = [c for c in self.scored.columns if c in self.columns]
        if self.rules.get("scale") != "percentile":
            return Lof(self.data[seen], self.k)
        lof = Lof(self.in_shares(self.data[seen]), self.k)
        lof.scales[:] = 1
        return lambda frame: lof(self.in_shares(frame[seen]))

    def completed(self, row, frame):
        """The points with their derived columns, and where those are defined."""
        frame, defined = (
            frame[list(self.columns)].assign(**{c: row[c] for c in self.formulas}),
            np.ones(len(frame), bool),
        )
        for name, formula in self.formulas.items():
            follows = np.logical_or.reduce([frame[c].to_numpy() != row[c] for c in formula.reads(frame)])
            defined &= ~follows | formula.defined(row, frame)
            frame[name] = np.where(follows & defined, formula.value(row, frame), row[name])
        return frame, defined

    def logit(self, frame):
        return self.scored.logit(frame)

    def number_obeys(self, column, old, new):
        rule = self.rule(column)
        if "values" in rule:
            return np.isin(new, [old, *rule["values"]])
        if "multiple_of" in rule:
            seen = self.ordinary(column)
            return (new == old) | (
                (new % rule["multiple_of"] == 0) & (new >= min(seen.min(), old)) & (new <= max(seen.max(), old))
            )
        is_whole = self.whole and rule.get("type") == "whole" and "step" not in rule
        return super().number_obeys(column, old, new) & ((new == new.round()) | (not is_whole))

    def expressions_hold(self, row, frame):
        frame, ok = self.completed(row, frame)
        for condition in self.conditions + self.policies:
            ok = ok & condition.truth(row, frame)[0]
        for members in self.rules.get("together", []):
            known = [*self.data[members].itertuples(index=False, name=None), tuple(row[members])]
            ok = ok & pd.MultiIndex.from_frame(frame[members]).isin(known)
        return ok

    def obeys(self, row, frame):
        return super().obeys(row, frame) & self.expressions_hold(row, frame)

    def distance(self, row, frame):
        if self.rules.get("scale") != "percentile":
            return super().distance(row, frame)
        unit = self.data.assign(**{c: np.arange(len(self.data)) % 2 for c, v in self.columns.items() if not v})
        plain = Task(self.columns, [], unit, unit, self.rules, self.norm, self.whole, None, 0)
        return plain.distance(self.in_shares(row.to_frame().T).iloc[0], self.in_shares(frame))

    @cached_property
    def grids(self):
        return {}

    def optimum(self, row, margin=1e-4, earlier=()):
        if row.name not in self.grids:
            points = self.grid(row)
            points = self.completed(row, points[self.obeys(row, points)])[0] if len(points) else points
            self.grids[row.name] = points.iloc[np.argsort(self.distance(row, points))] if len(points) else points
        points = self.grids[row.name]
        points = points[self.logit(points) > margin] if len(points) else points
        for changed in earlier if len(points) else ():
            points = points[(~self.changed(row, points) & changed).any(axis=1)]
        for first in range(0, len(points), 32):
            chunk = points.iloc[first : first + 32]
            chunk = chunk[self.lof(chunk) <= self.lof_max * (1 + 2 * SLACK)] if self.lof_max else chunk
            if len(chunk):
                return self.distance(row, chunk)[0]
        return np.inf

    def valid(self, row, frame, margin=0):
        """Of points that are completed."""
        ok = self.obeys(row, frame) & (self.logit(frame) > margin)
        if self.lof_max and ok.any():
            ok[ok] = self.lof(frame[ok]) <= self.lof_max * (1 + 2 * SLACK)
        return ok

    def breaks_policy(self, row):
        frame = self.rows.loc[[row.name]]
        return not all(policy.truth(row, frame)[0][0] for policy in self.policies)


def add_derived(random, data, names):
    """Each stored column is its formula exactly, rounded, or left as it was."""
    formulas = {}
    for name in names:
        later = [other for other in names if other not in formulas]
        formula = formulas[name] = Writer(random, data.drop(columns=later)).formula(name)
        if "old(" in formula.text or random.random() < 0.15:
            continue
        values = np.where(formula.defined(data.iloc[0], data), formula.value(data.iloc[0], data), 4)
        data[name] = values.round([0, 1, 12][random.integers(3)])
    return formulas


def add_conditions(random, data, rules, key):
    writer, conditions = Writer(random, data), []
    for _ in range(random.choice(3, p=[0.5, 0.4, 0.1])):
        that = writer.condition(int(random.integers(3)))
        if random.random() < 0.25:
            when = writer.comparison(0.5)
            rules.setdefault(key, []).append({"if": when.text, "that": that.text})
            conditions.append(Term("", (Term("", (when,), "not"), that), "or"))
        else:
            rules.setdefault(key, []).append({"that": that.text})
            conditions.append(that)
    return conditions


def random_ruled_task(seed, trees, whole=True):
    scored = (random_tree_task if trees else random_task)(seed, whole)
    random = np.random.default_rng([seed, 2])
    data, rules = scored.data.copy(), scored.rules
    numbers = [c for c, levels in scored.columns.items() if not levels]
    derived = numbers[len(numbers) - min(len(numbers) - 1, random.choice(3, p=[0.25, 0.55, 0.2])) :]
    columns = {c: levels for c, levels in scored.columns.items() if c not in derived}
    for key in ["frozen", "actionable"]:
        if key in rules:
            rules[key] = [c for c in rules[key] if c in columns]
    rules["features"] = {c: rules["features"][c] for c in columns}
    if any(c in derived for link in rules.get("link", []) for c in link["terms"]):
        del rules["link"]
    for column in [c for c in numbers if c in columns and random.random() < 0.2]:
        grids = [{"multiple_of": int(random.integers(2, 4))}, {"values": random.choice(13, 4, replace=False).tolist()}]
        rules["features"][column] = grids[random.integers(2)]

    # Columns that the model does not read.
    unread = {"u": None, "t": ["k", "l", "m"]} if len(columns) < 4 and random.random() < 0.3 else {}
    for name, levels in unread.items():
        data[name] = random.permutation(np.resize(levels or np.arange(1, 5), len(data)))
    formulas = add_derived(random, data, derived)
    conditions = add_conditions(random, data, rules, "require")
    policies = add_conditions(random, data, rules, "policy")
    written = " ".join(str(rules.get(key, "")) for key in ["require", "policy"]) + str(
        [f.text for f in formulas.values()]
    )
    for name, levels in unread.items():
        if re.search(rf"\b{name}\b", written):
            columns[name] = levels
            rules["features"][name] = (
                {"cost": 0.5}
                if random.random() < 0.5
                else ({"allowed": []} if levels else {"max_increase": 0, "max_decrease": 0})
            )
    if formulas:
        rules["derived"] = {name: formula.text for name, formula in formulas.items()}
    if len(columns) > 1 and random.random() < 0.2:
        rules["together"] = [random.permutation(list(columns))[: random.integers(2, 4)].tolist()]

    rows = data
    if random.random() < 0.3:
        rules["scale"] = "percentile"
        if scored.lof_max and "together" not in rules:
            # Off the lattice of ranks, so that no two neighbours tie.
            data = pd.concat([data] * 4, ignore_index=True)
            for name in [c for c in numbers if c in columns]:
                data[name] = data[name] + random.uniform(-0.4, 0.4, len(data))
                rules["features"][name].pop("special", None)
                rules["features"][name] |= {} if rules["features"][name].get("step") == 0.5 else {"type": "whole"}
        else:
            scored.lof_max = None
    own = {field.name: getattr(scored, field.name) for field in fields(Task)}
    task = RuledTask(**own | {"columns": columns, "data": data, "rows": rows})
    task.scored, task.formulas, task.conditions, task.policies = scored, formulas, conditions, policies
    logits = task.logit(rows)
    task.rows = pd.concat([rows[logits < -1e-3].head(4), rows[logits > 1e-3].head(1)], ignore_index=True)
    return task
