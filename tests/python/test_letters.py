"""Letters, from the command and from Python."""

import datetime
import pickle
import re
import resource
import signal
import subprocess
import time
import tomllib
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from harness import ASKABLE, COMMAND, LOAN, ROOT, Bench, askable, read, run
from models import SQUARE, M, linear
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from test_pages import ODD

import elsewise

LENDER = {"model": LOAN / "model.onnx", "data": LOAN / "lender/past.csv", "rules": LOAN / "lender/rules.toml"}
WORDS = [word for name, path in LENDER.items() for word in [f"--{name}", path]] + ["--target", "approved"]
ROWS = read(LOAN / "lender/rejected.csv")
CORNERS = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
RULES = askable(
    a={"label": "the savings", "unit": "EUR", "max": 3, "direction": "up"}, b={"label": "the term", "direction": "up"}
)
KINDS = ["rejected", "unreadable", "already"]
HEAD = {"sender": "Example Bank\n1 High Street, Exampleton", "date": "2027-01-31"}
HEAD_FLAGS = [word for name, text in HEAD.items() for word in [f"--{name}", text]]

pytestmark = pytest.mark.filterwarnings("ignore:Inferred rules")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(scope="module")
def lender():
    return elsewise.Explainer(LENDER["model"], read(LENDER["data"]), LENDER["rules"])


def small_letters(rows, *template, rules=RULES, model=M, target=1, prove=True, method="search", **more):
    explainer = elsewise.Explainer(model, CORNERS, rules)
    result = explainer.explain(rows, target=target, lof_max="off", prove=prove, method=method)
    return list(result.letters(*template, **more))


def claims(result, folder):
    """For each row, the features of which a letter says that they are not enough, and whether nothing is."""
    (folder / "claims.txt").write_text("{{#not_enough}}{{feature}} {{/not_enough}}{{#impossible}}all{{/impossible}}")
    return [letter.split() for letter in result.letters(folder / "claims.txt")]


def section(letter, title):
    return re.findall(r"^  \d\. (.*)", re.split(r"\n\n.*\n-+\n", letter.partition(title)[2])[0], re.M)


@pytest.mark.parametrize(("weight", "reasons"), [(0.01, ["The savings"]), (0.03, ["The savings", "The term"])])
def test_a_trifle_is_no_principal_reason(weight, reasons):
    """Both accepted corners have a = 10, and their mean b is 5. So the shortfalls are 10 and 10 times the weight."""
    letter = small_letters([0, 0], model=linear([1, 2 * weight], -5))[0]
    assert section(letter, "Principal reasons") == reasons


def test_a_footer_ends_a_decline():
    rules = RULES | {"footer": "The law <says> so.\r\nWrite to the agency.\n"}
    declined, accepted = small_letters([[2, 1], [9, 9]], rules=rules)
    assert "contact us.\n\nThe law <says> so.\nWrite to the agency.\n\nThis letter" in declined
    assert "The law" not in accepted
    assert "<p>The law &lt;says&gt; so.<br>Write to the agency.</p>" in small_letters([2, 1], rules=rules, html=True)[0]
    starter = elsewise.Explainer(M, CORNERS, rules).starter_rules(target=1)
    assert tomllib.loads(starter)["footer"] == rules["footer"]


def test_a_letter_claims_only_what_is_known():
    accepted, unreadable = small_letters([[9, 9], ["x", 1]])
    assert "meets our conditions." in accepted and "reasons" not in accepted and "sorry" not in accepted
    assert "could not assess" in unreadable and "conditions" not in unreadable
    assert "meets our conditions." in small_letters([2, 1], target=0)[0]
    assert "this alone would not be enough:\n\n  - Raising the savings\n" in small_letters([2, 1])[0]
    hopeless = linear([1, 1], -99)
    assert "None of the changes" in small_letters([2, 1], model=hopeless)[0]
    assert "one may exist" in small_letters([2, 1], model=hopeless, prove=False, method="observed")[0]
    # Nothing is proved of a function, so no feature is called too little.
    unproved = small_letters([2, 1], model=lambda rows: (rows.b / 9).clip(0, 1), prove=False)[0]
    assert "Raise the term from 1 to 5." in unproved and "not be enough" not in unproved


def test_a_change_that_is_only_unusual_is_not_called_too_little(tmp_path):
    income = np.random.default_rng(0).integers(20, 100, 600)
    data = pd.DataFrame({"income": income, "rent": 10 * income + np.arange(600) % 11})
    model = linear([1, 0], -60.5, {"income": None, "rent": None})
    for most, said in [(99, []), (60, ["income", "all"])]:
        explainer = elsewise.Explainer(model, data, askable(income={"direction": "up", "max": most}))
        result = explainer.explain(data[income < 35].head(2), target=1, prove=True)
        assert set(result.to_frame().cf_status) == {"impossible"}
        assert claims(result, tmp_path) == [said, said]


@pytest.mark.parametrize(
    ("accepted", "whole_row", "own", "said"),
    [
        (50, {"overshoot": 0.25}, {}, []),
        (53, {"infer": False}, {"digits": 1}, []),
        (998, {}, {}, []),  # An inferred code.
        (998, {}, {"special": [998]}, ["score", "all"]),
        (53, {"infer": False}, {"multiple_of": 10}, ["score", "all"]),
    ],
)
def test_only_stated_limits_rule_a_change_out(tmp_path, accepted, whole_row, own, said):
    data = pd.DataFrame({"score": [*np.repeat(np.arange(100), 6), *[998] * 40]})
    model = DecisionTreeClassifier().fit(data, data.score == accepted)
    explainer = elsewise.Explainer(model, data, whole_row | askable(score={"direction": "up"} | own))
    result = explainer.explain({"score": 30}, target=True, prove=True, lof_max="off")
    assert result.to_frame().cf_status.item() == "impossible"
    assert claims(result, tmp_path) == [said]


@pytest.mark.parametrize("formula_helps", [False, True])
def test_a_change_is_ruled_out_neither_by_an_inferred_formula_nor_by_its_absence(tmp_path, formula_helps):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"pay": random.integers(20, 100, 600), "rent": random.integers(1, 10, 600)})
    data = data.assign(left=data.pay - data.rent, tax=10 * data.pay + np.arange(600) % 11)
    model = linear([0, 0, 1, 0] if formula_helps else [1, 0, -1, 0], -60.5, dict.fromkeys(data))
    explainer = elsewise.Explainer(model, data, askable(pay={"direction": "up"}))
    assert "left" in tomllib.loads(explainer.starter_rules())["derived"]
    result = explainer.explain(data[data.pay < 25].head(1), target=1, prove=True)
    assert result.to_frame().cf_status.item() == "impossible"
    assert claims(result, tmp_path) == [[]]


def advised(result, folder):
    """The features in the first row's advice, in its levers, and in what is not enough."""
    lists = "{{#advice}}{{#changes}}{{feature}}{{/changes}}{{/advice}},{{#levers}}{{feature}}{{/levers}},"
    (folder / "lists.txt").write_text(lists + "{{#not_enough}}{{feature}}{{/not_enough}}{{#undecided}}?{{/undecided}}")
    return result.letters(folder / "lists.txt")[0]


@pytest.mark.parametrize(
    ("a", "b", "limit", "said"),
    [
        (20, 39, {}, "ab,ab,"),
        (20, 41, {}, "a,ab,"),
        (1, 10, {}, "ab,ab,"),
        (1, 12, {}, "a,ab,"),
        (20, 90, {"max_increase": 95}, "ab,ab,"),
        (20, 90, {"values": [0, 90]}, "ab,ab,"),
    ],
)
def test_a_lever_far_beyond_the_nearest_answer_is_neither_advised_nor_denied(tmp_path, a, b, limit, said):
    rules = askable(a={"direction": "up"}, b={"direction": "up"} | limit) | {"infer": False, "max_changes": 1}
    explainer = elsewise.Explainer(linear([1 / (a - 0.5), 1 / (b - 0.5)], -1), 10 * CORNERS, rules)
    assert advised(explainer.explain([0, 0], target=1, lof_max="off"), tmp_path) == said


@pytest.mark.parametrize(("needed", "said"), [(1100, "ab,ab,"), (50_000, "a,ab,")])
def test_a_lever_through_a_long_tail_is_far_though_it_passes_few_rows(tmp_path, needed, said):
    data = pd.DataFrame({"a": range(1000), "b": [*range(999), 100_000]})
    rules = askable(a={"direction": "up"}, b={"direction": "up"})
    rules |= {"infer": False, "scale": "percentile", "max_changes": 1}
    explainer = elsewise.Explainer(linear([1 / 9.5, 1 / (needed - 950.5)], -1 - 950 / (needed - 950.5)), data, rules)
    assert advised(explainer.explain([0, 950], target=1, lof_max="off"), tmp_path) == said


def test_a_long_value_for_an_empty_cell_is_made_round():
    data = pd.DataFrame({"ratio": [*np.random.default_rng(0).random(201), *[np.nan] * 30]})
    model = DecisionTreeClassifier().fit(data, data.ratio < 0.8)
    rules = askable(ratio={"direction": "down", "fill": True}) | {"infer": False}
    result = elsewise.Explainer(model, data, rules).explain({"ratio": np.nan}, target=True, lof_max="off")
    value = result.changes().to.item()
    said = f"Provide ratio. The decision depends on its value: {round(value, 3)}, for example, would be enough."
    assert value != round(value, 3) and said in result.letters()[0]


def test_a_value_for_an_empty_cell_is_rounded_to_the_side_that_is_accepted():
    data = pd.DataFrame({"ratio": [*np.arange(1000) / 10, *[np.nan] * 30]})
    model = DecisionTreeClassifier().fit(data, data.ratio < 31.75)
    rules = askable(ratio={"direction": "down", "fill": True, "decimals": 0, "digits": 3}) | {"infer": False}
    result = elsewise.Explainer(model, data, rules).explain({"ratio": np.nan}, target=True, lof_max="off")
    assert result.changes().to.item() == 31.7
    assert "its value: 31, for example" in result.letters()[0]


def test_a_letter_says_the_rows_own_value_in_one_way():
    data = pd.DataFrame([(a / 10, b) for a in range(900, 1001) for b in range(3)], columns=["a", "b"])
    model = DecisionTreeClassifier().fit(data, (data.a <= 91) | ((data.a <= 99) & (data.b > 0)))
    share = {"direction": "down", "decimals": 0, "multiple_of": 1}
    rules = askable(a=share, b={"direction": "up"}) | {"infer": False}
    result = elsewise.Explainer(model, data, rules).explain({"a": 99.14, "b": 0}, target=True, lof_max="off")
    assert re.findall(r"Lower a (.*)\.", result.letters()[0]) == ["from 99.1 to 99", "from 99.1 to 91"]


def test_letters_have_the_reasons_and_each_way_of_their_own_row_and_no_figure_of_the_model(lender):
    result = lender.explain(ROWS, target="approved", options=2)
    levers, changes = lender.levers(ROWS, target="approved").dropna(subset="to"), result.changes()
    reasons = lender.reasons(ROWS, target="approved")
    for label, letter in result.letters().items():
        said = section(letter, "Principal reasons")
        assert all(
            text.lower() in line.lower() for text, line in zip(reasons.text[reasons.index == label], said, strict=True)
        )
        options = {tuple(each.feature): each for _, each in changes.loc[[label]].groupby("option")}
        for _, lever in levers[levers.index == label].iterrows():
            options.setdefault((lever.feature,), lever.to_frame().T)
        moves = [f"from {a:,.0f} to {b:,.0f}" for each in options.values() for a, b in numbers_of(each)]
        assert re.findall(r"(?:Raise|Lower) .* (from [\d,]+ to [\d,]+)", letter) == moves
        assert len(section(letter, "What would change")) == len(options)
        assert re.findall(r"A-\d+", letter) == [ROWS.id[label]]
        assert not re.search(r"(?i)lof|distance|score|probab|\b0\.\d|somewhat", letter)
    assert "Housing" in section(result.letters()[0], "Principal reasons")
    with pytest.raises(elsewise.InputError, match="before pickling"):
        pickle.loads(pickle.dumps(result)).letters()


def numbers_of(changes):
    return [(a, b) for a, b in zip(changes["from"], changes.to, strict=True) if not isinstance(b, str)]


def test_reasons_have_the_rules_words_unless_the_cell_is_empty():
    data = pd.DataFrame(
        [(debt, age) for debt in [*range(10), np.nan] for age in range(20, 30)], columns=["debt", "age"]
    )
    model = DecisionTreeClassifier(random_state=0).fit(data, (data.debt < 5) & (data.age > 24))
    rules = askable(debt={"label": "the debt", "direction": "down", "fill": False})
    rules |= {"reasons": {"debt": {"code": "07", "text": "Too much debt"}}, "policy": [{"that": "age > 20"}]}
    rows = pd.DataFrame({"debt": [9, np.nan, 1], "age": [22, 28, 20]})
    letters = elsewise.Explainer(model, data, rules).explain(rows, target=True).letters()
    both, empty, young = (section(letter, "Principal reasons") for letter in letters)
    assert sorted(both) == ["Age", "Too much debt (code 07)"]
    assert empty == ["The debt: no information is available (code 07)"] and "details that are missing" in letters[1]
    assert young == ["One of our conditions is not met (this concerns: age)", "Age"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"direction": "up", "max": 3}, ["Raising a"]),
        ({"direction": "down"}, ["Lowering a"]),
        ({"direction": "any", "max": 3}, ["Changing a"]),
        ({"direction": "up", "max_increase": 0}, []),
    ],
)
def test_what_is_not_enough_is_said_of_the_moves_that_were_tried(rule, said):
    (letter,) = small_letters([2, 1], rules=askable(a=rule, b={"direction": "up"}))
    assert "A" in section(letter, "Principal reasons")
    assert re.findall(r"^  - (.*)", letter, re.M) == said


def test_an_empty_cell_promises_only_what_was_tried():
    data = pd.DataFrame([(a, b) for a in [*range(10), np.nan] for b in range(10)], columns=["a", "b"])
    model = DecisionTreeClassifier(random_state=0).fit(data, (data.a < 5) & (data.b > 4))

    def letter(fill, most):
        rules = askable(a={"direction": "down", "fill": fill}, b={"direction": "up", "max": most})
        result = elsewise.Explainer(model, data, rules).explain({"a": np.nan, "b": 1}, target=True, lof_max="off")
        return result.letters()[0]

    assert "for example, would be enough with the other changes." in letter(True, 9)
    tried, untried = letter(True, 3), letter(False, 9)
    assert all("None of the changes" in each and "A: no information" in each for each in [tried, untried])
    assert "details that are missing" in untried and "details that are missing" not in tried


@pytest.mark.parametrize("rules", [RULES, {"actionable": []}])
def test_a_row_that_is_accepted_within_rounding_is_not_declined(rules, tmp_path):
    rows = pd.DataFrame({"a": [2, 2, 2], "b": [3.9, 4.000001, 4.1]})
    declined, borderline, accepted = small_letters(rows, rules=rules)
    assert "cannot accept" in declined and "meets our conditions" in accepted
    assert borderline.endswith("=\n\nWe could not decide on your application automatically. Please contact us.\n")
    (tmp_path / "own.txt").write_text("".join(f"{{{{#{name}}}}}{name}{{{{/{name}}}}}" for name in KINDS))
    assert small_letters(rows, tmp_path / "own.txt", rules=rules) == KINDS


@pytest.mark.parametrize("more", [{}, {"policy": [{"that": "ratio > 0.01"}]}, {"overshoot": 0.25}])
def test_a_long_number_is_advised_as_a_round_one_that_is_accepted(more):
    data = pd.DataFrame({"ratio": np.random.default_rng(0).random(200)})
    model = LogisticRegression().fit(data, data.ratio < 0.4)
    rules = askable(ratio={"direction": "down"}) | {"infer": False} | more
    result = elsewise.Explainer(model, data, rules).explain({"ratio": 0.9999999}, target=True)
    advised = float(
        re.search(r"Lower ratio from about 1 to (0\.\d{1,3})( or somewhat less)?\.\n", result.letters()[0])[1]
    )
    assert 0 < result.changes().to.item() - advised < 0.001
    assert model.predict(pd.DataFrame({"ratio": [advised]})).item()


@pytest.mark.parametrize(
    ("language", "phrases"),
    [
        ("en", ["31 January 2027", "from 1,500 to 6,000 EUR", 'from "no" to "yes"', 'the result "gold"']),
        ("es", ["31 de enero de 2027", "de 1.500 a 6.000 EUR", "de «no» a «sí»", "el resultado «gold»"]),
        ("de", ["31. Januar 2027", "von 1.500 auf 6.000 EUR", "von „nein“ auf „ja“", "das Ergebnis „gold“"]),
    ],
)
def test_a_letter_is_all_in_its_language(language, phrases):
    data = pd.DataFrame([(pay, has) for pay in range(0, 9001, 500) for has in [False, True]], columns=["x", "z"])
    model = DecisionTreeClassifier().fit(data, np.where((data.x >= 6000) | data.z, "gold", "tin"))
    rules = askable("z", x={"direction": "up", "unit": "EUR", "multiple_of": 500})
    result = elsewise.Explainer(model, data, rules).explain({"x": 1500, "z": False}, target="gold", lof_max="off")
    for is_html in [False, True]:
        letter = result.letters(html=is_html, language=language, date=datetime.datetime(2027, 1, 31, 9))[0]
        text = Page(re.sub(r"(?s)<style>.*</style>", "", letter)).text if is_html else letter
        assert [phrase for phrase in phrases if phrase not in text] == []
        assert bool(re.search(r"(?i)\b(the|your?|we|to|from|this|and|or)\b", text)) == (language == "en")
    assert f'<html lang="{language}">' in letter


def test_each_language_has_every_phrase_with_the_same_names():
    def names(table):
        return {
            key: names(value) if isinstance(value, dict) else sorted(re.findall(r"{\w*}", str(value)))
            for key, value in table.items()
        }

    english, *others = (
        tomllib.loads((ROOT / f"src/report/pages/{code}.toml").read_text()) for code in ["en", "es", "de"]
    )
    assert [(names(each), len(each["months"])) for each in others] == [(names(english), 12)] * 2


def test_the_head_has_today_and_no_sender_unless_they_are_given():
    days = [datetime.date.today(), (letter := small_letters([2, 1])[0]) and datetime.date.today()]
    assert letter.startswith(tuple(f"{day.day} {day:%B %Y}\n\nAbout your application" for day in days))
    assert small_letters([2, 1], sender=" A \r\n\nB", date="2028-02-29")[0].startswith("A\nB\n\n29 February 2028\n")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"language": "fr"}, 'language is "fr", but must be en, es or de'),
        ({"language": None}, "language cannot be None"),
        ({"date": "2027-02-29"}, "must be a day of the calendar"),
        ({"date": "<b>1/2/27"}, "must be a day of the calendar"),
        ({"date": ""}, "must be a day of the calendar"),
        ({"sender": ["A", "B"]}, "sender cannot be"),
        ({"rules": RULES | {"numbers": "1.234.5"}}, "numbers: must show how 1234.5 is written"),
        ({"rules": askable("a") | {"actionable": ["a", "b"]}}, r'add: \[features.b\] direction = "up"$'),
        ({"rules": {"actionable": ["b"], "features": {"b": {"cost": 2}}}}, '"up" beside the other keys of b$'),
        ({"rules": {"infer": False, "actionable": ["a"]}}, r"add: \[features.a\] direction = \?$"),
        ({"rules": {"frozen": ["a"]}}, r'in place of `frozen`: actionable = \["b"\]'),
    ],
)
def test_what_a_letter_cannot_be_written_with(given, message):
    with pytest.raises(elsewise.InputError, match=message):
        small_letters([2, 1], **given)


def test_the_refusal_comes_before_the_search_and_its_lines_can_be_pasted(bench):
    files = LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv"
    flags = ["--target", "approved", "--letters", bench.folder / "out"]
    done = subprocess.run([COMMAND, "explain", *bench.files(*files), *flags], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and list(bench.folder.iterdir()) == []
    lines = re.findall(r'actionable = \[.*?\]|\[features\.\w+\]|direction = "\w+"', done.stderr)
    assert '"age"' not in lines[0] and '"income"' in lines[0]
    run("explain", *bench.files(*files, "\n".join(lines)), *flags)
    starter = run("rules", *bench.files(*files[:2]), *flags[:2])
    edited = starter.replace('\nincome = { label = ""', '\nincome = { label = "your income"')
    run("explain", *bench.files(*files, edited), *flags[:3], bench.folder / "second")
    assert any("Raise your income" in file.read_text() for file in (bench.folder / "second").iterdir())


@pytest.mark.parametrize(("flags", "ending"), [([], "txt"), (["--html-letters"], "html")])
def test_the_command_writes_the_same_and_overwrites_nothing(lender, tmp_path, flags, ending):
    words = [
        "explain",
        *WORDS,
        "--rows",
        LOAN / "lender/rejected.csv",
        *flags,
        *HEAD_FLAGS,
        "--language=de",
        "--letters",
    ]
    (tmp_path / "letters").mkdir(0o700)
    assert "holds only letters" in run(*words, tmp_path / "letters", "--out", tmp_path / "letters/a.csv", status=2)
    assert "name a new one inside it" in run(*words, ".", cwd=tmp_path / "letters", status=2)
    run(*words, f"{tmp_path}/letters/")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o700]
    files = sorted((tmp_path / "letters").iterdir())
    assert [file.name for file in files] == [f"{n}_{name}.{ending}" for n, name in enumerate(ROWS.id)]
    ours = lender.explain(ROWS, target="approved").letters(html=bool(flags), language="de", **HEAD)
    assert [file.read_text() for file in files] == list(ours)
    files[0].write_text("signed")
    assert "new or empty folder" in run(*words, tmp_path / "letters", status=2)
    assert "new or empty folder" in run(*words, files[0], status=2)
    assert "cannot be written" in run(*words, tmp_path / "no" / "letters", status=2)
    assert files[0].read_text() == "signed"


def test_a_run_that_fails_leaves_no_letter(bench):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    words = bench.files(M, SQUARE, f"id,a,b\nfirst,2,1\n{'x' * 3000},2,1\n", ASKABLE)
    before = set(bench.folder.iterdir())
    message = run("explain", *words, "--target=1", "--letters", bench.folder / "out", status=1, preexec_fn=limit_files)
    assert "cannot be written" in message and set(bench.folder.iterdir()) == before


def test_a_run_that_is_stopped_leaves_no_letter(bench):
    words = bench.files(M, SQUARE, "a,b\n" + "9,9\n" * 60_000, ASKABLE)
    before = set(bench.folder.iterdir())
    command = [COMMAND, "explain", *words, "--target=1", "--letters", bench.folder / "out"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(bench.folder.glob(".*/*.txt")):
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and set(bench.folder.iterdir()) == before


def test_a_file_s_name_is_safe_whatever_the_id_holds(bench):
    ids = ["../../up", "/tmp/x", "..", "", "CON", "a\\b:c", "same", "same", "é" * 400, "李-1", "a\nb\u202e"]
    rows = pd.DataFrame({"who": ids, "a": 2, "b": 1})
    run(
        "explain",
        "--target=1",
        *bench.files(M, SQUARE, rows, ASKABLE),
        "--letters",
        bench.folder / "out",
        "--id",
        "who",
    )
    names = ["00_______up", "01__tmp_x", "02___", "03", "04_CON", "05_a_b_c", "06_same", "07_same", "08_" + "é" * 50]
    written = sorted(str(path.relative_to(bench.folder)) for path in bench.folder.rglob("*.txt"))
    assert written == [f"out/{name}.txt" for name in [*names, "09_李-1", "10_a_b_"]]
    assert 'no column "whom"' in bench.refusal(M, SQUARE, rows, f"--letters {bench.folder / 'new'} --id whom")


def test_a_row_of_the_wrong_width_gives_no_cell_to_its_letter(bench):
    run(
        "explain",
        "--target=1",
        *bench.files(M, SQUARE, "a,id,b\n2,P1,1\n2,P2,1\n2,500,P3,1\n", ASKABLE),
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


@pytest.mark.parametrize("odd", [*ODD, "{{id}}", "{to}", "&amp;"])
def test_odd_text_stays_text(odd, tmp_path):
    model = linear([0, 0, 9], -5, {"a": None, "kind": ["plain", odd]})
    data = pd.DataFrame({"a": [0, 1], "kind": ["plain", odd]})
    rules = askable(a={"direction": "up"}, kind={"label": odd}) | {"outcome": odd}
    explainer = elsewise.Explainer(model, data, rules | {"reasons": {"kind": {"code": odd, "text": odd}}})
    result = explainer.explain({"id": odd, "a": 0, "kind": "plain"}, target=1, lof_max="off")
    shown = odd if odd.isprintable() else r"\x1B[2J\xC2\x9B\xE2\x80\xAE"
    page = Page(result.letters(html=True, sender=odd)[0])
    assert not page.tags & {"script", "img"}
    # The sender, the id, the outcome, the reason's text and code, the label and the level.
    assert page.text.count(shown) == result.letters(sender=odd)[0].count(shown) == 7
    (tmp_path / "raw.html").write_text("{{{id}}}|{{&row.id}}")
    assert vars(Page(result.letters(tmp_path / "raw.html")[0])).items() >= {"text": f"{shown}|{shown}"}.items()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_template_in_german(lender, tmp_path, encoding, newline):
    template = """{{sender}}, {{date}}
Ihr Antrag {{id}}: {{decision}}
{{#advice}}

Möglichkeit {{number}}:
{{#changes}}
- {{label}}: {{to_written}} statt {{from_written}}
{{/changes}}
{{#consequences}}
  {{sentence}}
{{/consequences}}
{{/advice}}
"""
    expected = """Example Bank, 1 High Street, Exampleton, 31. Januar 2027
Ihr Antrag A-1004: Leider können wir Ihren Antrag nicht annehmen.

Möglichkeit 1:
- Betrag: 8.400 EUR statt 11.900
- Laufzeit: 24 Monate statt 12
  Rate: dann 350 EUR (bisher 991,67).

Möglichkeit 2:
- Laufzeit: 36 Monate statt 12
  Rate: dann etwa 331 EUR (bisher 991,67).
"""
    (tmp_path / "brief.txt").write_text(template, encoding, newline=newline)
    labels = {"amount": "Betrag", "instalment": "Rate", "months": "Laufzeit"}
    rules = {"actionable": ["amount", "months"], "features": {name: {"label": label} for name, label in labels.items()}}
    rules["features"]["months"]["unit"] = "Monate"
    result = lender.explain(ROWS.iloc[[1]], rules=rules, target="approved")
    letters = result.letters(tmp_path / "brief.txt", language="de", **HEAD)
    assert letters.iloc[0] == expected.replace("\n", newline)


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
