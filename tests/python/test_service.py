"""The service's answers, its refusals, and what a request cannot change."""

import json

import pandas as pd
import pytest
import requests
from harness import LOAN
from models import linear
from serving import ROWS, loan, serving

import elsewise
from elsewise.serve import Limits, app

ROW = ROWS[0]
JSON = {"Content-Type": "application/json"}
OWN = {"target": "approved", "threshold": 0.6}


@pytest.fixture(scope="module")
def explainer():
    return loan()


@pytest.fixture(scope="module")
def url(explainer):
    with serving(explainer, limits=Limits(rows=5, options=3, body_bytes=20_000), **OWN) as address:
        yield address


def ask(url, path="explain", **body):
    reply = requests.post(f"{url}/v1/{path}", json={"rows": [ROW]} | body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def changes(reply):
    return [{one["feature"]: one["to"] for one in answer["changes"]} for answer in reply["rows"][0]["answers"]]


def test_the_answers_are_those_of_the_python_call(url, explainer):
    rules, options = {"frozen": ["age"]}, {"options": 2, "prove": True, "ranges": True, "norm": 2}
    expected = explainer.explain(ROWS, rules=rules, **OWN, **options)
    assert ask(url, rows=ROWS, rules=rules, options=options)["rows"] == json.loads(expected.to_json())["rows"]
    expected = explainer.levers_json(ROWS, rules=rules, **OWN)
    assert ask(url, "levers", rows=ROWS, rules=rules)["rows"] == json.loads(expected)["rows"]


@pytest.mark.parametrize(
    "options", [{}, {"reference": "all", "count": 2}, {"reference": ROWS[1:], "count": "all"}, {"threshold": 0.8}]
)
def test_the_reasons_are_those_of_the_python_call(url, explainer, options):
    rules = {"reasons": {"loan": {"code": "7", "features": ["amount", "months"]}}}
    keywords = OWN | options | ({"count": None} if options.get("count") == "all" else {})
    expected = explainer.reasons(ROWS, rules=rules, **keywords)
    rows = ask(url, "reasons", rows=ROWS, rules=rules, options=options)["rows"]
    found = [(row["row"], one["reason"], one["shortfall"]) for row in rows for one in row["reasons"]]
    assert found == list(zip(expected.index, expected.reason, expected.shortfall, strict=True))


def test_a_bad_reference_or_count_is_refused_by_its_field(url):
    for options, field in [
        ({"reference": str(LOAN / "train.csv")}, "reference"),
        ({"reference": []}, "reference"),
        ({"reference": [ROW] * 6}, "reference"),
        ({"reference": [{"age": 1}]}, "reference"),
        ({"reference": [ROW, 3]}, "reference[1]"),
        ({"reference": [ROW, ROW | {"age": "old"}]}, "reference[1].age"),
        ({"reference": [ROW | {"age": [1]}]}, "reference[0].age"),
        ({"reference": [ROW, ROW | {"agee": 1}]}, "reference[1].agee"),
        *(({"count": count}, "count") for count in [0, 1.5, True, "4", {}]),
    ]:
        reply = requests.post(f"{url}/v1/reasons", json={"rows": [ROW], "options": options})
        assert (reply.status_code, reply.json()["field"]) == (422, f"options.{field}")
        assert str(LOAN) not in reply.text


@pytest.mark.filterwarnings("ignore:Inferred rules")
@pytest.mark.parametrize("wording", [{}, {"html": True, "language": "de", "sender": "<b>Bank\nMain St 1", "id": "age"}])
def test_the_letters_are_those_of_the_python_call(url, explainer, wording):
    rules, wording = {"frozen": ["amount"]}, wording | {"date": "2027-01-31"}
    rows = [*ROWS[:2], ROW | {"age": "old"}]
    result = explainer.explain(rows, rules=rules, options=2, **OWN)
    found = ask(url, "letters", rows=rows, rules=rules, options=wording | {"options": 2})["rows"]
    assert [row["letter"] for row in found] == list(result.letters(**wording))
    assert [row["status"] for row in found] == ["found", "found", "bad_row"]
    assert not (wording.get("html") and "<b>Bank" in found[0]["letter"])


def test_bad_options_of_letters_are_refused_by_their_field(url):
    path = str(LOAN / "rules.toml")
    bad = [("language", "fr"), ("date", "2027-02-30"), ("id", "whom"), ("sender", "x" * 1001), ("sender", "\ud800")]
    for key, value in [*bad, ("html", "yes"), ("time_limit", 6), ("template", path), ("target", "opposite")]:
        reply = requests.post(f"{url}/v1/letters", json={"rows": [ROW], "options": {key: value}})
        assert (reply.status_code, reply.json()["field"]) == (422, f"options.{key}")


def test_a_requests_rules_cannot_unlock_letters(tmp_path):
    (tmp_path / "rules.toml").write_text('frozen = ["housing"]')
    explainer, rules = loan(tmp_path / "rules.toml"), {"actionable": ["savings"]}
    with serving(explainer) as url:
        replies = [
            requests.post(f"{url}/v1/letters", json={"rows": [ROW], "rules": rules, "options": {"target": target}})
            for target in ["approved", "opposite"]
        ]
    assert [(reply.status_code, reply.json()["field"]) for reply in replies] == [(422, None), (422, "options.target")]
    assert "actionable = [" in replies[0].text and str(tmp_path) not in replies[0].text
    (tmp_path / "own.txt").write_text("{{id}}")
    with pytest.raises(elsewise.InputError, match="actionable"):
        app(explainer, template=tmp_path / "own.txt", **OWN)


def test_the_services_own_template_is_used_and_never_named(explainer, tmp_path):
    template = tmp_path / "own.txt"
    with pytest.raises(elsewise.InputError, match=r"own\.txt"):
        app(explainer, template=template, **OWN)
    template.write_text("Dear {{row.name}}, {{id}}")
    with serving(explainer, template=template, **OWN) as url:
        assert ask(url, "letters", rows=[ROW | {"name": "Ann"}])["rows"][0]["letter"] == "Dear Ann, A-1001"
        reply = requests.post(f"{url}/v1/letters", json={"rows": [ROW]})
    assert reply.status_code == 422 and "row.name" in reply.text and str(tmp_path) not in reply.text


def test_the_features_and_limits_are_described(url):
    described = requests.get(f"{url}/v1/features").json()
    features = {feature["name"]: feature for feature in described["features"]}
    assert set(described["columns"]) == set(ROW) - {"id"}
    assert (features["months"]["label"], features["housing"]["frozen"]) == ("the duration", True)
    assert (described["target"], described["threshold"], described["limits"]["rows"]) == ("approved", 0.6, 5)
    assert requests.get(f"{url}/health").json()["status"] == "ok"


@pytest.mark.parametrize(
    "rules",
    [
        {"infer": False},
        {"infer": False, "frozen": ["age"]},
        {"actionable": ["age", "sex", "x"]},
        {"actionable": ["sex_female", "sex_male", "x"]},
        {"features": {"age": {"direction": "up"}}},
        {"features": {"sex": {"allowed": ["sex_male"]}}},
    ],
)
def test_a_request_cannot_free_what_the_service_inferred_to_be_frozen(rules):
    data = pd.DataFrame({"age": range(20, 80), "x": [0, 3, 7, 10, 5] * 12, "sex_male": [0, 1] * 30})
    data["sex_female"] = 1 - data.sex_male
    model = linear([1, 1, 20, 0], -45, dict.fromkeys(data))
    explainer, row = elsewise.Explainer(model, data), {"age": 40, "x": 0, "sex_male": 0, "sex_female": 1}
    options = {"target": 1, "lof_max": "off"}
    assert set(explainer.explain(row, rules=rules, options=3, **options).changes().feature) != {"x"}
    with serving(explainer, **options) as url:
        assert [list(each) for each in changes(ask(url, rows=[row], rules=rules, options={"options": 3}))] == [["x"]]
        levers = ask(url, "levers", rows=[row], rules=rules)["rows"][0]["levers"]
    assert [each["feature"] for each in levers if each["to"] is not None] == ["x"]


def test_a_request_narrows_but_cannot_loosen(url):
    usual = ask(url, options={"options": 3})
    wide = {"amount": {"min": 0, "max_decrease": "100%"}, "age": {"direction": "any", "max_increase": 50}}
    rules = {"features": wide | {"housing": {"allowed": ["own"]}}, "actionable": list(ROW)[1:]}
    assert changes(ask(url, rules=rules, options={"options": 3, "max_changes": 8})) == changes(usual)
    assert max(map(len, changes(usual))) > 1
    assert max(map(len, changes(ask(url, options={"options": 3, "max_changes": 1})))) == 1
    stricter = ask(url, options={"threshold": 0.8, "target": "approved"})
    assert 0.6 < usual["rows"][0]["answers"][0]["after"] < 0.8 < stricter["rows"][0]["answers"][0]["after"]


def test_a_requests_cap_on_changes_does_not_replace_the_services():
    explainer = elsewise.Explainer(linear([1, 1], -15), pd.DataFrame({"a": [0, 10], "b": [0, 10]}), {"max_changes": 1})
    with serving(explainer, target=1, lof_max="off") as url:
        reply = ask(url, rows=[{"a": 0, "b": 0}], options={"max_changes": 2, "prove": True})
    assert reply["rows"][0]["status"] == "impossible"


BAD = [
    ({"rows": []}, "rows"),
    ({"rows": [ROW] * 6}, "rows"),
    ({"rows": str(LOAN / "rejected.csv")}, "rows"),
    ({"rows": [{"age": 1}]}, "rows"),
    ({"rows": [{}]}, "rows"),
    ({"rows": [ROW, 3]}, "rows[1]"),
    ({"rows": [ROW | {"age": [1]}]}, "rows[0].age"),
    ({"rows": [ROW | {"age": "old"}]}, "rows[0].age"),
    ({"rows": [ROW | {"age": None}]}, "rows[0].age"),
    ({"rows": [ROW | {"savings": "\ud800"}]}, "rows[0].savings"),
    ({"rows": [ROW, ROW | {"agee": 1}]}, "rows[1].agee"),
    ({"rules": str(LOAN / "rules.toml")}, "rules"),
    ({"rules": {"frozen": ["agee"]}}, "rules.frozen[1]"),
    ({"rules": {"scale": "mad"}}, "rules.scale"),
    ({"rules": {"features": {"age": {"min": "low"}}}}, "rules.features.age.min"),
    ({"rules": {"require": [{"that": "agee > 1"}]}}, "rules.require[1].that"),
    ({"model": str(LOAN / "model.onnx")}, "model"),
    ({"options": {"target": "declined"}}, "options.target"),
    ({"options": {"threshold": 0.5}}, "options.threshold"),
    ({"options": {"time_limit": 11}}, "options.time_limit"),
    ({"options": {"options": 4}}, "options.options"),
    ({"options": {"prove": "yes"}}, "options.prove"),
    ({"options": {"max_changes": 1}, "rules": {"max_changes": 2}}, "options.max_changes"),
    *(({"options": {key: "off"}}, f"options.{key}") for key in ["lof_max", "continuous", "threads", "out", "rules"]),
]


@pytest.mark.parametrize("path", ["explain", "levers", "reasons", "letters", "what-if"])
def test_bad_input_is_refused_by_its_field(url, path):
    replies = [requests.post(f"{url}/v1/{path}", json={"rows": [ROW]} | body) for body, _ in BAD]
    assert [(reply.status_code, reply.json().get("field")) for reply in replies] == [(422, field) for _, field in BAD]
    assert not any(str(LOAN) in reply.text for reply in replies)


def test_a_bad_body_is_refused(url):
    def refusal(content, headers=JSON):
        reply = requests.post(f"{url}/v1/explain", content, headers=headers)
        return reply.status_code, reply.json()["field"]

    for content in [b"{", b"\xff", b"[" * 19_000, b'{"rows": [{"age": NaN}]}', b'{"rules": {}, "rules": {}}']:
        assert refusal(content) == (400, "body")
    assert refusal(b"") == refusal(b"[]") == (422, "body")
    assert refusal(b" " * 20_001) == refusal(iter([b" " * 7_000] * 3)) == (413, "body")
    assert refusal(json.dumps({"rows": [ROW]}), {"Content-Type": "text/plain"}) == (415, "Content-Type")


def test_a_bad_row_among_others_fails_alone(url):
    rows = ask(url, rows=[ROW | {"id": 2**60 + 1}, dict(reversed((ROW | {"id": None, "age": None}).items()))])["rows"]
    assert [row["status"] for row in rows] == ["found", "bad_row"]
    assert rows[0]["cells"][:2] == [str(2**60 + 1), "25"]


def test_without_a_target_of_its_own_each_request_names_one(explainer):
    with serving(explainer) as url:
        assert requests.get(f"{url}/v1/features").json()["needs_target"]
        assert ask(url, options={"target": "declined"})["rows"][0]["status"] == "already"
        for options, field in [({}, "target"), ({"target": "x"}, "target"), ({"threshold": 0.1}, "threshold")]:
            reply = requests.post(f"{url}/v1/explain", json={"rows": [ROW], "options": options})
            assert (reply.status_code, reply.json()["field"]) == (422, f"options.{field}")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"target": "aproved"}, "aproved"),
        ({"threshold": 2}, "threshold"),
        ({"tagret": "approved"}, "tagret"),
        ({"max_changes": 1}, "rules"),
        ({"options": 11}, "the limit is 10"),
        ({"hosts": ["*"]}, "wildcard"),
    ],
)
def test_bad_settings_are_refused_at_the_start(explainer, keywords, words):
    with pytest.raises(elsewise.InputError, match=words):
        app(explainer, **keywords)


def test_bad_limits_are_refused():
    for name, value in [("rows", 0), ("workers", 1.5), ("waiting", -1), ("seconds", float("nan"))]:
        with pytest.raises(elsewise.InputError, match=name):
            Limits(**{name: value})
