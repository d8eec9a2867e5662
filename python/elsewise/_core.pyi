from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

version: str
methods: list[str]

class InputError(ValueError):
    with_flags: str | None

class Norm:
    one: ClassVar[Norm]
    two: ClassVar[Norm]
    infinity: ClassVar[Norm]

class ModelOutput:
    __members__: ClassVar[Mapping[str, ModelOutput]]
    name: str

class LofLimit:
    enabled: bool
    max: float | None
    neighbors: int
    norm: Norm

class Options:
    method: str
    target: str
    targets: list[str]
    model_output: ModelOutput | None
    threshold: float | None
    norm: Norm
    continuous: bool
    max_changes: int | None
    options: int
    lof: LofLimit
    polytopes: int | None
    cold_start: bool
    prove: bool
    ranges: bool
    gap: float
    time_limit: float | None
    threads: int
    seed: int

class Format:
    __members__: ClassVar[Mapping[str, Format]]
    json: ClassVar[Format]
    html: ClassVar[Format]
    name: str

class Rules:
    text: str
    category_columns: list[str]
    dropped_columns: list[str]
    @staticmethod
    def of(values: dict[str, Any], /) -> Rules: ...
    @staticmethod
    def parse(text: str, source: str, /) -> Rules: ...
    @staticmethod
    def read(path: Path, /) -> Rules: ...
    def mean_as_before(self) -> None: ...
    def supply_order(self, column: str, order: list[str], /) -> None: ...
    def has_derived(self) -> bool: ...
    def is_derived(self, column: str, /) -> bool: ...

class Table:
    def __init__(
        self, names: list[str], columns: list[Any], rows: int, are_exact: list[bool], source: str, /
    ) -> None: ...
    @staticmethod
    def read(path: Path | str, model: Path | str, flags: list[str], /) -> Table: ...
    def mark_examined(self, is_examined: bool, /) -> None: ...
    def distinct_cells(self, place: int, /) -> set[str]: ...
    @property
    def columns(self) -> list[str]: ...

class Model:
    sha256: str
    output: ModelOutput | None
    def encoded_levels(self) -> list[list[str]]: ...
    def reads_float64(self) -> bool: ...
    @staticmethod
    def load(
        files: list[tuple[str, bytes]], classes: list[str], folder: Path | None, /
    ) -> tuple[Model, dict[str, bytes]]: ...
    @staticmethod
    def callback(
        columns: list[tuple[str, bool, bool]],
        classes: list[str],
        output: ModelOutput,
        predictor: object,
        classifies: bool,
        cut_off: tuple[int, float] | None,
        /,
    ) -> Model: ...

class Change:
    feature: str
    old: float | str
    new: float | str
    is_filled: bool
    range: tuple[float, float] | None

class Answer:
    status: str
    distance: float
    lower_bound: float
    after: float
    lof: float | None
    changes: list[Change]
    cells: list[str]

class Explanation:
    status: str
    before: float | None
    lower_bound: float
    answers: list[Answer]
    criterion: str
    fell_back: bool
    stop_reason: str
    passes: int
    nodes: int
    lof_queries: int
    improvements: list[tuple[str, float]]
    note: str

class Answers:
    results: list[Explanation]
    def content(self, format: Format, labels: list[str], /) -> bytes: ...
    def reasons(self, row: int, report: Callable[[int, float], None] | None, /) -> str: ...
    def text(self, labels: list[str], /) -> str: ...
    def letters(
        self,
        template: Path | None,
        is_html: bool,
        id: str,
        language: str,
        sender: str,
        date: str | None,
        report: Callable[[int, float], None],
        /,
    ) -> list[str]: ...
    def cautions(self) -> list[str]: ...
    def sentences(self) -> list[str]: ...
    def write(self, path: Path, labels: list[str], report: Callable[[int, float], None], /) -> None: ...

class Reference:
    __members__: ClassVar[Mapping[str, Reference]]

class FoundReasons:
    rows: list[Explanation]
    def json(self) -> str: ...

class FoundLevers:
    rows: list[Explanation]
    def json(self) -> str: ...

class SavedAnswers:
    options: Options
    def __init__(self, table: Table, /) -> None: ...
    @staticmethod
    def read(path: Path, /) -> SavedAnswers: ...
    def has_rules(self, rules: Rules, /) -> bool: ...

class OtherModel:
    def __init__(
        self,
        name: str,
        model: Model,
        is_todays: bool,
        target: str,
        threshold: float | None,
        features: list[str],
        original: Model | None,
        /,
    ) -> None: ...

class Explainer:
    def __init__(
        self,
        model: Model,
        data: Table,
        rules: Rules,
        features: list[str],
        original: Model | None,
        others: list[OtherModel],
        /,
    ) -> None: ...
    def explain(
        self, rows: Table, options: Options, report: Callable[[int, float], None], certificates: Path | None, /
    ) -> Answers: ...
    def levers(
        self, rows: Table, options: Options, report: Callable[[int, float], None], certificates: Path | None, /
    ) -> FoundLevers: ...
    def reasons(
        self,
        rows: Table,
        reference: Reference | Table,
        count: int | None,
        options: Options,
        report: Callable[[int, float], None],
        /,
    ) -> FoundReasons: ...
    def evaluate(self, rows: Table, options: Options, report: Callable[[int, float], None], /) -> str: ...
    def audit(
        self,
        rows: Table,
        by: list[str],
        is_crossed: bool,
        reference: list[str],
        options: Options,
        out: Path | None,
        report: Callable[[int, float], None],
        certificates: Path | None,
        /,
    ) -> str: ...
    def check(
        self, rows: Table, saved: SavedAnswers, options: Options, report: Callable[[int, float], None], /
    ) -> str: ...
    def write_mip(self, path: Path, rows: Table, options: Options, /) -> None: ...
    def save_model(self, path: Path, /) -> None: ...
    def inspect(self, cause: str, options: Options, /) -> str: ...
    def starter_rules(self, options: Options, /) -> str: ...
    def describe(self) -> str: ...
    def is_undisputed(self) -> bool: ...
    def refuse_altered_rows(
        self,
        rows: Table,
        ask: Callable[[int, list[int]], list[float] | None],
        report: Callable[[int, float], None] | None,
        /,
    ) -> dict[int, str]: ...
    def with_rules(self, rules: Rules, /) -> Explainer: ...
    def with_rules_of_request(self, rules: Rules, /) -> Explainer: ...
    def with_levels(self, levels: dict[str, list[str]], /) -> Explainer: ...
    def levels(self) -> dict[str, list[str]]: ...
    def fallbacks(self) -> list[str]: ...
    def warnings(self) -> list[str]: ...
    def unread(self) -> list[str]: ...
    def numbers(self) -> list[str]: ...
    def fractions(self) -> list[str]: ...
    def places(self, names: list[str], source: str = "rows", /) -> list[int]: ...
    def columns(self) -> list[str]: ...

def scores_of_objective(
    library: str, objective: str, /
) -> Literal["logits", "logarithms", "values", "unknown"] | None: ...
def nearest_hint(name: str, valid: list[str], /) -> str: ...
def names_of_files(files: list[str], /) -> list[str]: ...
def chart_script() -> str: ...
def chart_style() -> str: ...
def usable_cores() -> int: ...
def format_of(path: Path, /) -> Format: ...
def convertible_kind(path: Path, /) -> str: ...
def write_file(path: Path, content: bytes, /) -> None: ...
def main(words: list[bytes], /) -> int: ...
