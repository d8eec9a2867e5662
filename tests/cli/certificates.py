"""Runs the checker on a folder of certificates."""

import contextlib
import io
import json
from collections import Counter

from elsewise import verify

CLAIMS = ("optimal", "impossible")


def verified(folder):
    """The certificates by their files' names. They must all hold."""
    made = {path.stem: json.loads(path.read_text()) for path in folder.glob("row-*.json")}
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = verify.main([str(folder)]) if made else 0
    faults = [line for line in out.getvalue().splitlines() if "NOT PROVED" in line or "REFUSED" in line]
    assert status == (4 if any(each["status"] == "bound" for each in made.values()) else 0), faults
    return made


def count_claims(folder, claims):
    """`claims` has a status and a distance for each name. Counts how far their certificates go.

    One that lacks no rule should be `whole`; one that does is counted as `lacking`, unless it is whole all the same.
    """
    made, counts = verified(folder), Counter()
    assert set(made) <= {name for name, (status, _) in claims.items() if status in CLAIMS}
    for name, (status, distance) in claims.items():
        if status not in CLAIMS:
            continue
        certificate = made.get(name)
        if certificate is None:
            counts["none"] += 1
        elif certificate["status"] == "bound":
            counts["lacking" if certificate["left_out"] else "weaker"] += 1
            print(name, status, distance, "has the bound", certificate["bound"], "without", certificate["left_out"])
        else:
            assert certificate["status"] == status
            assert status == "impossible" or 0.99 * distance <= certificate["bound"] < distance
            counts.update(["whole", status])
    return counts


def claims_of(answers):
    first = answers.groupby("cf_row").head(1)
    return {f"row-{line.cf_row}": (line.cf_status, line.cf_distance) for line in first.itertuples()}


def claims_of_levers(levers):
    """Of a frame whose index has the rows' numbers."""
    places = levers.groupby(level=0).cumcount()
    lines = zip(levers.index, places, levers.status, levers.distance, strict=True)
    return {f"row-{row}-lever-{place}": (status, distance) for row, place, status, distance in lines}
