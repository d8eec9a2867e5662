"""Every call that writes a file has the same checks."""

import os
import pickle

import pytest
from values import DATA, MODEL, ROW

import elsewise

CALLS = {
    "answers.csv": lambda explainer, path: explainer.explain(ROW, target=1).write(path),
    "pickled.json": lambda explainer, path: pickle.loads(pickle.dumps(explainer.explain(ROW, target=1))).write(path),
    "audit.html": lambda explainer, path: explainer.audit(DATA, target=1, out=path),
    "program.lp": lambda explainer, path: explainer.write_mip(path, ROW, target=1, lof_max="off"),
    "model.json": lambda explainer, path: explainer.save_model(path),
}


def link_to_pipe(path):
    os.mkfifo(path.with_name("pipe"))
    path.symlink_to("pipe")


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, link_to_pipe])
def test_what_is_no_file_is_left_as_it_is(tmp_path, name, make):
    make(tmp_path / name)
    before = {path: path.lstat().st_mode for path in tmp_path.iterdir()}
    with pytest.raises(elsewise.InputError, match="an output must be a file"):
        CALLS[name](elsewise.Explainer(MODEL, DATA), tmp_path / name)
    assert {path: path.lstat().st_mode for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", CALLS)
def test_a_file_is_replaced_through_a_link_and_keeps_its_permissions(tmp_path, name):
    (target := tmp_path / "older").touch(0o600)
    (tmp_path / name).symlink_to(target)
    CALLS[name](elsewise.Explainer(MODEL, DATA), tmp_path / name)
    assert (tmp_path / name).is_symlink() and target.stat().st_size > 0 and target.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 2
