import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
from tqdm.auto import tqdm

from . import _core, _frames, _models
from ._options import Method, Options, Output, Rules, rules_text, to_options
from ._result import Result

# Raise it when a pickle's content changes, and keep reading the earlier formats.
PICKLE_FORMAT = 2


@contextmanager
def progress_bar(total: int | None, shown: bool) -> Iterator[Callable[[int, float], None]]:
    with tqdm(total=total, unit="row", delay=1, leave=False, disable=not shown, miniters=0) as bar:

        def report(done: int, trained: float) -> None:
            bar.set_description_str(f"training, {trained:.0%}" if trained < 1 else "", refresh=False)
            bar.update(done - bar.n)

        yield report


class Explainer:
    """Finds the smallest changes that a model accepts. It prepares once, and can be pickled.

    Args:
        model: A fitted scikit-learn estimator or Pipeline, a `torch.nn.Module`, an XGBoost or LightGBM model, the path
            of a model file, or a function from a DataFrame to an output for each class (or just the second of two).
        data: Typical rows, such as the training data, as a pandas or Polars frame or a NumPy array.
        rules: What a person can do: a dict, or the path of a TOML file.
        features: The columns that the model reads, in order, if it does not name them and `data` has others.
        model_output: What the model's output is, where it does not show. A function's is a probability by default.

    Raises:
        InputError: The model, data or rules cannot be used, or the model's conversion disagrees with it.

    Warns:
        CallbackWarning: The model cannot be converted.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        rules: Rules = None,
        *,
        features: Sequence[Any] | None = None,
        model_output: Output | None = None,
    ) -> None:
        self._data = _frames.to_frame(data).copy()
        self._source = _models.to_source(model, self._data, [] if features is None else list(features), model_output)
        self._rules = rules_text(rules)
        self._output = model_output if self._source.files else None
        self._prepare()

    def _prepare(self) -> None:
        source = self._source
        function = source.predictor.to_model() if source.predictor else None
        model, original = (function, None) if function and not source.files else (source.load(), function)
        categories = [str(name) for name, dtype in self._data.dtypes.items() if _frames.is_category(dtype)]
        table = _frames.to_table(self._data, "data")
        self._core = _core.Explainer(model, table, *self._rules, categories, source.features, original)

    def explain(self, rows: Any, *, progress: bool = True, **options: Unpack[Options]) -> Result:
        """Finds answers for the rows. A row that cannot be read fails alone.

        Args:
            rows: A frame, an array or a single row. Columns that the model does not read pass through.
            progress: Whether a long run shows a bar.
            **options: See `Options`.
        """
        frame = _frames.to_frame(rows, self._data.columns)
        settings = to_options(options, self._output)
        with progress_bar(len(frame), progress) as report:
            answers = self._core.explain(_frames.to_table(frame, "rows"), settings, report)
        read = self._core.places([str(name) for name in frame])
        return Result(answers, frame, read, self._core.numbers() if settings.ranges else [])

    def evaluate(
        self, rows: Any, methods: Sequence[Method] = (), *, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """The table of `elsewise evaluate`, with a line for each method. The rest is as in `explain`."""
        frame = _frames.to_frame(rows, self._data.columns)
        table, lines = _frames.to_table(frame, "rows"), []
        for method in methods or [options.get("method", "search")]:
            with progress_bar(len(frame), progress) as report:
                lines += json.loads(
                    self._core.evaluate(table, to_options({**options, "method": method}, self._output), report)
                )
        figures = pd.DataFrame(lines)
        return figures.astype(dict.fromkeys(figures.columns.drop(["method", "rules", "rows"]), float))

    def audit(
        self,
        rows: Any,
        by: Any = None,
        *,
        out: str | os.PathLike[str] | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """The figures of `elsewise audit`, a line for each. Those of all the rows together have no `group`.

        Args:
            rows: The rows, as in `explain`.
            by: The column whose values are the groups. The model need not read it.
            out: A .html, .json or .csv file to write as well.
            progress: Whether a long run shows a bar.
            **options: See `Options`.
        """
        frame = _frames.to_frame(rows, self._data.columns)
        table, settings = _frames.to_table(frame, "rows"), to_options(options, self._output)
        with progress_bar(len(frame), progress) as report:
            text = self._core.audit(
                table, "" if by is None else str(by), settings, None if out is None else Path(out), report
            )
        return pd.DataFrame(json.loads(text)["figures"]).astype(dict.fromkeys(["value", "low", "high"], float))

    def check(self, rows: Any, answers: Any, *, progress: bool = True, **options: Unpack[Options]) -> pd.DataFrame:
        """Passes saved answers through the gate again, under this Explainer's model, data and rules.

        Args:
            rows: The rows that were explained, in the same order.
            answers: The path of a .csv or .json file, or a frame like that of `Result.to_frame`.
            progress: Whether a long run shows a bar.
            **options: See `Options`. They replace the settings that a .json file keeps.

        Returns:
            `row`, `option`, `passed` and `note` for each answer, under its row's label. `attrs["changed"]` lists which
            of the model, data and rules are not those that a .json file was made with.
        """
        frame = _frames.to_frame(rows, self._data.columns)
        if isinstance(answers, str | os.PathLike):
            saved = _core.SavedAnswers.read(Path(answers))
        else:
            saved = _core.SavedAnswers(_frames.to_table(_frames.to_frame(answers, self._data.columns), "answers"))
        settings = to_options(options, self._output, saved.options)
        with progress_bar(None, progress) as report:
            found = json.loads(self._core.check(_frames.to_table(frame, "rows"), saved, settings, report))
        dtypes = {"row": "int64", "option": "int64", "passed": "bool", "note": "str"}
        verdicts = pd.DataFrame(found["answers"], columns=list(dtypes)).astype(dtypes)
        verdicts.index = frame.index[verdicts.row.to_numpy()]
        verdicts.attrs["changed"] = found["changed"]
        return verdicts

    def write_mip(self, path: str | os.PathLike[str], rows: Any, **options: Unpack[Options]) -> None:
        """Writes the first row's linear program to a .lp or .mps file."""
        table = _frames.to_table(_frames.to_frame(rows, self._data.columns), "rows")
        self._core.write_mip(Path(path), table, to_options(options, self._output))

    def inspect(self) -> str:
        """What was understood of the model, data and rules."""
        return self._core.inspect()

    def starter_rules(self) -> str:
        """A rules file in which every rule is a comment."""
        return self._core.starter_rules()

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: value for name, value in vars(self).items() if name != "_core"}
        return start_unpickling, (type(self), PICKLE_FORMAT, _core.version), (PICKLE_FORMAT, fields)

    def __setstate__(self, state: tuple[int | str, dict[str, Any]]) -> None:
        """The state is the format and the fields. Format 1 has the text "0.1.0" in place of its number."""
        vars(self).update(state[1])
        self._prepare()


def start_unpickling(kind: type[Explainer], pickle_format: int, version: str) -> Explainer:
    """Pickles name this function. It runs before their content is read, which may need classes of a later version."""
    if pickle_format > PICKLE_FORMAT:
        raise _core.InputError(
            f"this Explainer was pickled by Elsewise {version}, in a format that is too new for {_core.version}; "
            "upgrade Elsewise, or build the Explainer anew"
        )
    return kind.__new__(kind)
