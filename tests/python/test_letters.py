"""Letters, from the command and from Python."""

import pickle
import re
from html.parser import HTMLParser

import pandas as pd
import pytest
from harness import LOAN, ROOT, Bench, read, run
from models import SQUARE, M, linear
from test_pages import ODD

import elsewise

LENDER = {"model": LOAN / "model.onnx", "data": LOAN / "lender/past.csv", "rules": LOAN / "lender/rules.toml"}
WORDS = [word for name, path in LENDER.items() for word in [f"--{name}", path]] + ["--target", "approved"]
ROWS = read(LOAN / "lender/rejected.csv")
CORNERS = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
RULES = {"features": {"a": {"label": "the savings", "unit": "EUR", "max": 3}, "b": {"label": "the term"}}}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(scope="module")
def lender():
    return elsewise.Explainer(LENDER["model"], read(LENDER["data"]), LENDER["rules"])


def small_letters(rows, *template, rules=RULES, model=M, target=1, prove=True, **more):
    result = elsewise.Explainer(model, CORNERS, rules).explain(rows, target=target, lof_max="off", prove=prove)
    return list(result.letters(*template, **more))


def test_a_whole_letter():
    assert small_letters({"ID": "A-7", "a": 2, "b": 1}, rules=RULES | {"max_changes": 1}) == [
        """About your application
======================
Reference: A-7

As it stands, your application does not meet our conditions for acceptance.

What would change the decision
------------------------------

An option is enough if all its steps are taken, and everything else stays the same.

Option 1
  - Raise the term from 1 to 5 or somewhat more.

One change alone
----------------

Each of these would be enough by itself:
  - Raise the term from 1 to 5 or somewhat more.

Not enough alone
----------------

Within the limits that we consider, it would not be enough to change only one of these:
  - the savings

This letter shows how we decide today, on the details that you gave us. It is not an offer.
"""
    ]


def test_a_letter_claims_only_what_is_known():
    accepted, unreadable = small_letters([[9, 9], ["x", 1]])
    assert "meets our conditions for acceptance" in accepted and "Option" not in accepted
    assert "could not assess" in unreadable and "conditions" not in unreadable
    assert "meets our conditions for acceptance." in small_letters([2, 1], target=0)[0]
    hopeless = linear([1, 1], -99)
    assert "None of the changes" in small_letters([2, 1], model=hopeless)[0]
    assert "one may exist" in small_letters([2, 1], model=hopeless, prove=False)[0]
    # Nothing is proved of a function, so no feature is called too little.
    unproved = small_letters([2, 1], model=lambda rows: (rows.b / 9).clip(0, 1), prove=False)[0]
    assert "Raise the term from 1 to 5" in unproved and "the savings" not in unproved


def test_letters_have_the_options_and_levers_of_their_own_row_and_no_figure_of_the_model(lender):
    rules = {"frozen": ["open_debts"]}
    result = lender.explain(ROWS, rules=rules, target="approved", options=2)
    levers, changes = lender.levers(ROWS, rules=rules, target="approved"), result.changes()
    for label, letter in result.letters().items():
        options, _, alone = letter.partition("One change alone")
        moves = re.compile(r"(?:Raise|Lower) .* from (\d+) to (\d+)")
        for text, frame in [(options, changes.loc[[label]]), (alone, levers.loc[[label]])]:
            numbers = frame[frame.to.map(lambda value: isinstance(value, int | float) and value == value)]
            assert [tuple(map(int, move)) for move in moves.findall(text)] == list(
                zip(numbers["from"], numbers.to, strict=True)
            )
        assert re.findall(r"A-\d+", letter) == [ROWS.id[label]]
        assert not re.search(r"(?i)lof|distance|score|probab|\b0\.\d|housing|open debts", letter)
    assert "It does not meet the affordability rule." in result.letters()[1]
    assert "As a result, the instalment goes from 991.67 to about " in result.letters()[1]
    with pytest.raises(elsewise.InputError, match="before pickling"):
        pickle.loads(pickle.dumps(result)).letters()


@pytest.mark.parametrize(("flags", "ending"), [([], "txt"), (["--html-letters"], "html")])
def test_the_command_writes_the_same_and_overwrites_nothing(lender, tmp_path, flags, ending):
    words = ["explain", *WORDS, "--rows", LOAN / "lender/rejected.csv", *flags, "--letters"]
    run(*words, tmp_path / "letters")
    files = sorted((tmp_path / "letters").iterdir())
    assert [file.name for file in files] == [f"{n}_{name}.{ending}" for n, name in enumerate(ROWS.id)]
    ours = lender.explain(ROWS, target="approved").letters(html=bool(flags))
    assert [file.read_text() for file in files] == list(ours)
    files[0].write_text("signed")
    assert "new or empty folder" in run(*words, tmp_path / "letters", status=2)
    assert "new or empty folder" in run(*words, files[0], status=2)
    assert "cannot be written" in run(*words, tmp_path / "no" / "letters", status=2)
    assert files[0].read_text() == "signed"


def test_the_letter_of_the_docs(lender):
    shown = re.findall(r"```text\n(.*?)```", (ROOT / "docs/letters.md").read_text(), re.S)[1]
    assert lender.explain(ROWS, target="approved", options=2).letters()[0] == shown


def test_a_file_s_name_is_safe_whatever_the_id_holds(bench):
    ids = ["../../up", "/tmp/x", "..", "", "CON", "a\\b:c", "same", "same", "é" * 400, "李-1", "a\nb\u202e"]
    rows = pd.DataFrame({"who": ids, "a": 2, "b": 1})
    run("explain", "--target=1", *bench.files(M, SQUARE, rows), "--letters", bench.folder / "out", "--id", "who")
    names = ["00_______up", "01__tmp_x", "02___", "03", "04_CON", "05_a_b_c", "06_same", "07_same", "08_" + "é" * 50]
    written = sorted(str(path.relative_to(bench.folder)) for path in bench.folder.rglob("*.txt"))
    assert written == [f"out/{name}.txt" for name in [*names, "09_李-1", "10_a_b_"]]
    assert 'no column "whom"' in bench.refusal(M, SQUARE, rows, f"--letters {bench.folder / 'new'} --id whom")


def test_a_row_of_the_wrong_width_gives_no_cell_to_its_letter(bench):
    run(
        "explain",
        "--target=1",
        *bench.files(M, SQUARE, "a,id,b\n2,P1,1\n2,P2,1\n2,500,P3,1\n"),
        "--letters",
        bench.folder / "out",
    )
    assert "Reference" not in (bench.folder / "out" / "2.txt").read_text()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("odd", [*ODD, "{{id}}", "&amp;"])
def test_odd_text_stays_text(odd, tmp_path):
    model = linear([0, 0, 9], -5, {"a": None, "kind": ["plain", odd]})
    data = pd.DataFrame({"a": [0, 1], "kind": ["plain", odd]})
    explainer = elsewise.Explainer(model, data, {"features": {"a": {"label": odd}}})
    result = explainer.explain({"id": odd, "a": 0, "kind": "plain"}, target=1, lof_max="off")
    shown = odd if odd.isprintable() else r"\x1B[2J\xC2\x9B\xE2\x80\xAE"
    page = Page(result.letters(html=True)[0])
    assert not page.tags & {"script", "img"}
    assert page.text.count(shown) == result.letters()[0].count(shown) == 4
    (tmp_path / "raw.html").write_text("{{{id}}}|{{&row.id}}")
    assert vars(Page(result.letters(tmp_path / "raw.html")[0])).items() >= {"text": f"{shown}|{shown}"}.items()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_translated_template_of_the_docs(lender, tmp_path, encoding, newline):
    template, expected = re.findall(r"```(?:mustache|text)\n(.*?)```", (ROOT / "docs/letters.md").read_text(), re.S)[
        -2:
    ]
    (tmp_path / "brief.txt").write_text(template, encoding, newline=newline)
    labels = {"amount": "Betrag", "instalment": "Rate", "months": "Laufzeit"}
    rules = {"actionable": ["amount", "months"], "features": {name: {"label": label} for name, label in labels.items()}}
    rules["features"]["months"]["unit"] = "Monate"
    result = lender.explain(ROWS.iloc[[1]], rules=rules, target="approved")
    assert result.letters(tmp_path / "brief.txt").iloc[0] == expected.replace("\n", newline)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "Dear\n{{nmae}}", 'line 2: a letter has no "nmae"'),
        ("a.txt", "{{#already}}{{distance}}{{/already}}", 'no "distance"'),
        ("a.txt", "{{#options}}{{label}}{{/options}}", 'no "label" at this place'),
        ("a.txt", "{{row.name}}", 'no "row.name"'),
        ("a.txt", "{{options}}", '"options" is no text'),
        ("a.txt", "\r\n\r\n{{#options}}", 'line 3: Unclosed section "options"'),
        ("a.txt", "{{id", "line 1: Unclosed tag"),
        ("a.txt", "{{> other}}", "only values, sections and comments"),
        ("a.txt", "", "has no {{tags}}"),
        ("a.txt", "{{#id}}" * 3000, "past the limit"),
        ("a.docx", "{{id}}", "must end in .txt or .html"),
        ("a.txt", "{{id}} Grüße".encode("cp1252"), "line 1: byte 0xFC is not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_template_is_refused_before_any_letter(bench, name, text, message):
    (bench.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    flags = f"--letters {bench.folder / 'out'} --template {bench.folder / name}"
    assert message in bench.refusal(M, SQUARE, "a,b\n2,1\n", flags)
    assert not (bench.folder / "out").exists()
