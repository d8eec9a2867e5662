"""The checker as a program: what it needs, what it prints, and what it refuses."""

import ast
import copy
import hashlib
import json
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from by_hand import answer, bound, category, model, network, number, run, slopes, term, trees, write

from elsewise import verify

SOURCE = Path(verify.__file__)


def write_example(folder):
    """A certificate that holds, with nearly every field. The model gives 2 (-1 or 1) + relu(x - 2) + 3 rent - 9."""
    columns = [{"name": "x", "type": "float32"}, {"name": "home", "type": "text", "levels": ["own", "rent"]}]
    steps = [{"step": "clip", "low": 0, "high": "inf"}, {"step": "pieces", "breaks": [0], "polynomials": [[0], [0, 1]]}]
    maps = [{"column": 0, "missing": 1, "steps": steps}, {"column": 1, "codes": [0, 1, None]}]
    parts = trees((0, 3, -1, 1), maps=maps), network(([[1, 0], [0, 1]], [-2, 0]), ([[1], [3]], [0]), maps=maps)
    parts[0]["trees"][0] |= {"missing_left": {"int32": "AQAAAAAAAAAAAAAA"}, "members": {}, "score": 0}
    head = {"outputs": [{"terms": [[0, 2], [1, 1]], "constant": -9}]}
    both = model(*parts, columns=columns, head=head, outputs="logits", classes=["rejected", "approved"])
    overshoot = {"share": 0.1, "low": 0, "high": 20, "whole": True}
    features = [
        number("x", step=1, codes=[1], overshoot=overshoot, percentiles=[[0, 10], [0, 10]]),
        category("home", own=0, rent=20),
        number("age", 30, 30, 30, digits=[2, 0, 1]),
        {"name": "debt", "value": None, "low": 0, "high": 5, "values": [0, 5], "fill": 30},
        {"name": "ratio", "value": 1, "low": 1, "high": 1, "derived": True},
    ]
    margin = term(slopes=slopes(128, 128), unit=1, charges=[[0, 0, 4]])
    proof = [{"class": 0}, {"fill": 3}, {"split": 1, "levels": [0]}, {"drop": [[0, 10, 10]]}, {"split": 0, "at": 3}]
    proof += [bound(margin), {"relu": [0, 0]}, bound(margin | {"shift": []}, {"link": 0, "weight": 0}, price=1e-3)]
    proof += [bound({"relu": [0, 0], "weight": 1, "slopes": slopes(128, 128)}), {}, {}]
    claim = {"features": features, "links": [{"factors": [[0, 1]], "low": 0, "high": None}], "max_changes": 2}
    claim |= {"bound": 10, "status": "optimal", "gap": 0.01, "cuts": [[0, 3]], "left_out": ["the LOF limit"]}
    claim["answer"] = answer(10, 0, 30, None, 1, proofs=[[bound(margin)]], derived=[[4, 1, 1]])
    return both, write(folder, both, proof, {"classes": [1], "threshold": 0.6}, **claim)


def rewrite(folder, model_file, certificate):
    """Writes both, with the hash mended where there still is one."""
    data = model_file if isinstance(model_file, bytes) else json.dumps(model_file).encode()
    old = hashlib.sha256((folder / "model.json").read_bytes()).hexdigest()
    (folder / "model.json").write_bytes(data)
    text = certificate if isinstance(certificate, bytes) else json.dumps(certificate).encode()
    (folder / "row.json").write_bytes(text.replace(old.encode(), hashlib.sha256(data).hexdigest().encode()))


def test_it_is_short_and_needs_only_numpy():
    text = SOURCE.read_text()
    nodes = list(ast.walk(ast.parse(text)))
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {module.split(".")[0] for module in modules} - sys.stdlib_module_names == {"numpy"}
    assert len(text.splitlines()) < 1000


def test_a_copy_runs_alone(tmp_path):
    write_example(tmp_path)
    (alone := tmp_path / "alone").mkdir()
    for name in "numpy", "numpy.libs":
        (alone / name).symlink_to(Path(np.__file__).parent.with_name(name))
    shutil.copy(SOURCE, alone)
    result = subprocess.run([sys.executable, "-E", "-S", alone / "verify.py", tmp_path], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (*run(tmp_path), "")
    assert result.returncode == 0


def test_it_says_what_was_proved_and_what_is_taken_on_trust(tmp_path):
    _, certificate = write_example(tmp_path)
    assert run(tmp_path / "row.json")[1].splitlines() == [
        "row.json: holds (optimal)",
        "  Row: the first",
        "  Proved: no valid point has a distance below 10.0.",
        "  Proved valid, at a distance of 10: x to 10.0.",
        "  On trust: that ratio is 1.0 at this answer, and from 1.0 to 1.0 in its overshoot box.",
        "  So this answer is optimal to within 1% of its distance.",
        "  Under these rules, with the 1-norm and at most 2 changes:",
        f"    model.json (sha256 {certificate['models'][0]['sha256'][:12]}), with its logits,"
        " must give the class approved with a probability above 0.6",
        "    x is 0.0, and may be from 0.0 to 10.0 in steps of 1.0, but not [1.0]; a unit has the length 1 up and"
        " 1 down, in the percentiles [[0.0, 10.0], [0.0, 10.0]];"
        " it may overshoot by 0.1 of its move within 0.0 to 20.0 (whole: True)",
        "    home is own, and may be rent (length 20)",
        "    debt is empty, and may be from 0.0 to 5.0 among [0.0, 5.0]; to fill it has the length 30.0",
        "    Frozen: age = 30.0, ratio = 1.0",
        "    Link: 1.0 x the move of x is from 0.0 to any",
        "  On trust: that an answer also meets these rules, which the bound does without: the LOF limit.",
        "  On trust: the ranges and values that the unstated formulas give for ratio.",
        "On trust: that each model file is the real model, whose own library rounds as it adds (compare --scores);",
        "and that the rows and the rules, as stated above, are the intended ones.",
        "The widest gap of an optimal answer is 1%.",
        "Certificates: 1 optimal.",
    ]


def test_one_failure_fails_the_folder(tmp_path):
    _, certificate = write_example(tmp_path)
    (tmp_path / "a.json").write_text(json.dumps(certificate | {"bound": 11}))
    code, printed = run(tmp_path)
    assert code == 3
    assert printed.startswith("a.json: NOT PROVED: node 3 of the proof cannot drop [0, 10.0, 10.0]\nrow.json: holds")
    assert printed.endswith("Certificates: 1 not proved, 1 optimal.\n")


def test_a_mere_bound_does_not_pass_for_the_claim(tmp_path):
    _, certificate = write_example(tmp_path)
    (tmp_path / "a.json").write_text(json.dumps(certificate | {"status": "bound"}))
    code, printed = run(tmp_path)
    assert (code, printed.splitlines()[-1]) == (4, "Certificates: 1 bound, 1 optimal.")
    (tmp_path / "b.json").write_text(json.dumps(certificate | {"bound": 11}))
    assert run(tmp_path)[0] == 3


def test_it_ends_quietly_when_its_reader_leaves(tmp_path):
    write_example(tmp_path)
    (table := tmp_path / "rows.csv").write_text("home,x\n" + "own,3\n" * 30_000)
    words = [sys.executable, "-I", SOURCE, tmp_path, "--scores", table]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as checker:
        assert checker.stdout.readline() == b"model:0\n"
        checker.stdout.close()
        assert checker.stderr.read() == b""
    assert checker.returncode == -signal.SIGPIPE


def test_another_model_does_not_pass(tmp_path):
    both, _ = write_example(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(both) + " ")
    code, printed = run(tmp_path)
    assert (code, printed.splitlines()[0]) == (3, "row.json: NOT PROVED: it is for another model than model.json")


def test_text_stays_text(tmp_path):
    both, certificate = write_example(tmp_path)
    rewrite(tmp_path, both, certificate | {"row": "a\x1b[2J\nb.json: holds\u202e\ud800"})
    assert "  Row: a\\x1b[2J\\nb.json: holds\\u202e\\ud800\n" in run(tmp_path)[1]


def test_scores(tmp_path):
    write_example(tmp_path)
    (table := tmp_path / "rows.csv").write_text("home,x,other\nown,3,a\nrent,5.5,b\nown,,c\n")
    assert run(tmp_path, "--scores", table) == (0, "model:0\n-10.0\n-0.5\n-11.0\n")
    table.write_text("home\nown\n")
    assert run(tmp_path, "--scores", table) == (2, "REFUSED: this is missing or unknown: 'x'\n")


def test_a_folder_needs_certificates(tmp_path):
    assert run(tmp_path) == (2, f"REFUSED: {tmp_path} has no certificates\n")
    assert run(tmp_path / "absent")[0] == 2


def test_an_oversized_file_is_not_read(tmp_path):
    with (tmp_path / "row.json").open("wb") as file:
        file.truncate(2**26 + 1)
    code, printed = run(tmp_path)
    assert code == 2
    assert "at most 64 MiB" in printed


def test_a_deep_proof_needs_no_recursion(tmp_path):
    write(tmp_path, model(trees(-1)), [{"split": 0, "at": 10}] * 3000 + [bound()] + [{}] * 3000)
    assert run(tmp_path)[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"row": "the first"', '"row": ' + "[" * 100_000, "nested too deeply"),
        ('"row": "the first"', '"row": "a", "row": "b"', "has a field twice"),
        ('"row": "the first"', '"rows": "a"', "certificate has a field that the checker lacks: rows"),
        ('"row": "the first", ', "", "certificate lacks the field row"),
        ('certificate", "version": 1', 'certificate", "version": 2', "not an Elsewise certificate of format 1"),
        ('"bound": 10', '"bound": NaN', "certificate.bound must be"),
        ('"bound": 10', '"bound": 1e999', "certificate.bound must be"),
        ('"bound": 10', '"bound": 1' + "0" * 10_000, "digits"),
        ('"price": 0.001', '"price": -1', "certificate.proof[7].price must be"),
        ('{"fill": 3}', '{"fill": true}', "certificate.proof[1].fill must be"),
        ('{"fill": 3}', '{"fill": -2}', "certificate.proof[1].fill must be"),
        ('{"fill": 3}', '{"fill": 5}', "a place is too high"),
        ('{"relu": [0, 0]}', '{"relu": [0, 2]}', "node 6 of the proof names no ReLU"),
        ("[[0, 0, 4]]", "[[0, -1, 4]]", "charges"),
        ('"gIA="', '"goA="', "a slope of at most 1"),
        ('"digits": [2, 0, 1]', '"digits": [2, 0, 1000000000]', "age has a bad step"),
        ('"values": [0, 5]', '"values": [5, 0]', "debt has bad values"),
        ('"file": "model.json"', '"file": "../model.json"', "must be model.json"),
        ('"name": "age"', '"name": "x"', "two features have one column"),
        ('"step": "clip"', '"step": "log1p"', "the checker lacks the step log1p"),
        ("[[0], [0, 1]]", "[[0], [0, 1, 2]]", "where they are curved"),
        ('"activation": "relu"', '"activation": "tanh"', "the checker lacks the activation tanh"),
        ('"head": {', '"head": {"units": [{}], ', "a head with units"),
        ('"base": [0]', '"base": [0], "conditions": []', "the checker lacks: conditions"),
        ('"left": [1, 0, 0]', '"left": [0, 0, 0]', "a cycle"),
        ('"left": [1, 0, 0]', '"left": [2, 0, 0]', "a cycle"),
        ('"bias": [-2, 0]', '"bias": [-2, "inf"]', "bias must hold finite numbers"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_is_refused(tmp_path, old, new, message):
    texts = [json.dumps(one) for one in write_example(tmp_path)]
    assert old in "".join(texts)
    rewrite(tmp_path, *(text.replace(old, new).encode() for text in texts))
    code, printed = run(tmp_path)
    assert code == 2
    assert message in printed


ODD_VALUES = [None, True, -1, 0, 1, 2, 0.5, 2**53, 10**30, 1e308, -1e308, 5e-324, "", "inf", "x", [], [[]], [0], {}]


def mutated(source, chance):
    """A copy in which some value is replaced, removed or repeated."""
    source = copy.deepcopy(source)
    spots, holders = [], [source]
    for holder in holders:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        spots += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    (holder, key), (other, other_key), way = chance.choice(spots), chance.choice(spots), chance.randrange(5)
    if way == 0:
        del holder[key]
    elif way == 1 and isinstance(holder, list):
        holder.append(holder[key])
    elif way == 1 and isinstance(other, dict):
        holder[other_key] = copy.deepcopy(other[other_key])
    else:
        holder[key] = copy.deepcopy(other[other_key] if way == 2 else chance.choice(ODD_VALUES))
    return source


@pytest.mark.parametrize("seed", range(4))
def test_damage_never_gives_a_traceback(tmp_path, seed):
    chance, codes = random.Random(seed), set()
    (table := tmp_path / "rows.csv").write_text("home,x\nown,3\nrent,\n")
    for _ in range(400):
        files, which = list(write_example(tmp_path)), chance.randrange(2)
        if chance.random() < 0.2:
            data = bytearray(json.dumps(files[which]).encode())
            data[(at := chance.randrange(len(data))) : at + chance.randrange(3)] = chance.randbytes(chance.randrange(2))
            files[which] = bytes(data)
        else:
            files[which] = mutated(files[which], chance)
        rewrite(tmp_path, *files)
        codes |= {run(tmp_path)[0], run(tmp_path, "--scores", table)[0]}
    assert codes == {0, 2, 3}
