"""Each kind of node and term, with a bound derived by hand. It must hold there, and fail just beyond."""

import math
from fractions import Fraction

import pytest
from by_hand import answer, bound, category, model, network, number, run, slopes, term, trees, write

X, Y = number("x"), number("y")
STEP = model(trees((0, 3, -1, 1)))  # Accepts x above 3.
BOTH = model(trees((0, 3, 0, 1), (1, 4, 0, 1), base=[-2]))  # Accepts x above 3 with y above 4.
LINE = model(network(([[3], [4]], [-12])))  # Accepts 3 x + 4 y of at least 12.
KINK = model(network(([[1], [0]], [-2]), ([[1]], [-3])))  # Accepts relu(x - 2) of at least 3.
WHOLE = [number("x", step=1), number("y", step=1)]
CHARGED = term(unit=0.5, charges=[[0, 0, 2], [1, 1, 2]])  # Each tree of BOTH pays its 1 to its feature.
CUTS = [[0, 3], [1, 4]]
NEAR = 1e-11  # Room for a network's rounding.


@pytest.fixture
def code(tmp_path):
    """The exit status, with 0 also for a mere bound that holds."""

    def check(*arguments, **claim):
        write(tmp_path, *arguments, **claim)
        status = run(tmp_path)[0]
        return 0 if status == 4 else status

    return check


@pytest.fixture
def proves(code):
    def check(distance, models, proof, room=0, **claim):
        beyond = math.nextafter(distance, math.inf) + room
        return [code(models, proof, bound=b, **claim) for b in (distance - room, beyond)] == [0, 3]

    return check


@pytest.mark.parametrize(
    ("rules", "distance"),
    [
        ({}, math.nextafter(3, 4)),
        ({"step": 1}, 4),
        ({"step": 1, "up": 0.5, "down": 7}, 2),
        ({"step": 0.1}, 3.1),
        ({"step": 2, "origin": 0.5}, 4.5),
        ({"step": 1, "codes": [4, 5]}, 6),
        ({"values": [1, 3, 7.5]}, 7.5),
        ({"digits": [2, -3, 0]}, 3.1),
        ({"digits": [3, -1, 0]}, 3.1),
        ({"digits": [1, -3, -2]}, 3.01),
        ({"step": 1, "percentiles": [[0, 2, 6], [0, 0.5, 1]]}, 0.75),
        ({"step": 1, "percentiles": [[1, 2], [0.25, 0.5]]}, 1),
        ({"step": 1, "low": 6}, 6),
        ({"step": 1, "value": 12, "down": 3}, 6),
    ],
)
def test_the_nearest_allowed_value_sets_the_bound(proves, rules, distance):
    assert proves(distance, STEP, [bound()], features=[number("x", **rules), Y])
    assert proves(distance, STEP, [{"split": 0, "at": 3}, bound(), {}], features=[number("x", **rules), Y])


def test_the_rows_value_and_the_ends_are_allowed_off_the_grid(code):
    window = model(trees((0, 3, -1, (0, 3.9, 1, -1))))
    for rules, expected in ({}, 0), ({"value": 3.5}, 3), ({"low": 3.5}, 3), ({"high": 3.5}, 3):
        assert code(window, [bound()], features=[number("x", step=1, codes=[3.5], **rules), Y]) == expected


def test_a_float32_column_is_rounded_before_its_test(proves):
    columns = [{"name": "x", "type": "float32"}, {"name": "y", "type": "float64"}]
    assert proves(math.nextafter(3 + 2**-23, 4), STEP | {"columns": columns}, [bound()])


@pytest.mark.parametrize(
    ("steps", "distance"),
    [
        ([{"step": "add", "by": -1}, {"step": "divide", "by": 2}], 8),
        ([{"step": "multiply", "by": 0.5}, {"step": "round_down"}], 8),
        ([{"step": "add", "by": -0.5}, {"step": "round_to_zero"}], 5),
        ([{"step": "clip", "low": "-inf", "high": 3.5}], 4),
        ([{"step": "pieces", "breaks": [2, 5], "polynomials": [[0], [0, 0.5], [2, 1]]}], 7),
    ],
)
def test_steps_in_front_of_trees(proves, steps, distance):
    assert proves(
        distance, model(trees((0, 3, -1, 1), maps=[{"column": 0, "steps": steps}])), [bound()], features=WHOLE
    )


def test_a_peak_inside_a_cell_is_not_missed(code):
    peak = [{"step": "pieces", "breaks": [2, 5], "polynomials": [[0], [0, 2], [0]]}]
    assert code(model(trees((0, 3, -1, 1), maps=[{"column": 0, "steps": peak}])), [bound()]) == 3


@pytest.mark.parametrize(("norm", "distance"), [("1", 7), ("2", 5), ("inf", 4)])
def test_a_leaf_is_in_reach_by_its_whole_path(proves, norm, distance):
    assert proves(distance, model(trees((0, 2, -1, (1, 3, -1, 1)))), [bound()], features=WHOLE, norm=norm)


def test_charges_and_a_price_join_the_trees(proves, code):
    # -2 + (1 - 4 p) + (1 - 5 p) + p b is below 0 for b below 9.
    assert proves(9, BOTH, [bound(CHARGED, price=0.125)], room=NEAR, features=WHOLE, cuts=CUTS)
    assert code(BOTH, [bound(price=0.125)], bound=8, features=WHOLE) == 3


def test_a_price_on_changes(code):
    proof = [bound(CHARGED, change_price=0.5)]
    assert [code(BOTH, proof, cuts=CUTS, max_changes=most) for most in (1, 2)] == [0, 3]


def test_a_box_with_too_many_changes_is_far(code):
    proof = [{"split": 0, "at": 3}, bound(), {"split": 1, "at": 4}, bound(), {}]
    assert [code(BOTH, proof, max_changes=most) for most in (1, 2)] == [0, 3]
    assert [code(model(trees((0, 2, -1, (1, 3, -1, 1)))), [bound()], max_changes=most) for most in (1, 2)] == [0, 3]


def test_a_proof_must_be_whole(code):
    proof = [{"split": 0, "at": 3}, bound(), {}]
    assert [code(STEP, nodes, bound=3) for nodes in (proof, proof[:2], [*proof, {}], [])] == [0, 3, 3, 3]


def test_a_drop_by_the_bound_along_a_feature(proves, code):
    proof = [bound(drop=[[0, 0, 3], [1, 0, 4]]), {}]
    assert proves(9, BOTH, proof, features=WHOLE)
    assert code(BOTH, [bound(drop=[[0, 0, 4], [1, 0, 4]]), {}], bound=9, features=WHOLE) == 3


def test_a_drop_of_far_values(proves):
    assert proves(4, STEP, [{"drop": [[0, 4, 10]]}, bound()], features=WHOLE)


def test_a_drop_inside_a_side_leaves_both_ends(code):
    ends = model(trees((0, 3, 1, (0, 6, -1, 1))))
    features = [number("x", 5, step=1), Y]
    assert [code(ends, [bound(drop=[[0, 4, 6]]), {}], bound=b, features=features) for b in (2, 2.5)] == [0, 3]


def test_a_drop_keeps_the_next_double(proves):
    assert proves(math.nextafter(3, 4), STEP, [bound(drop=[[0, 0, 3]]), {}])


def test_a_price_needs_a_budget(code):
    assert code(STEP, [bound(price=1e308)], bound=5, norm="inf") == 3
    assert code(model(trees((0, 3, -1, -1e-20))), [bound(price=1e308)], bound=5, norm="inf") == 0


def test_a_cell_with_several_bins_goes_both_ways(code):
    bins = [{"step": "pieces", "breaks": [2, 5], "polynomials": [[1], [2], [1]]}]
    part = trees((0, 0, -1, 1), maps=[{"column": 0, "steps": bins}])
    part["trees"][0]["members"] = {"0": [1]}
    assert code(model(part), [bound()]) == 3


def test_levels(proves):
    columns = [{"name": "x", "type": "text", "levels": ["own", "rent", "free"]}]
    part = trees((0, 0, 1, -1), maps=[{"column": 0, "codes": [7, 8, 9, None]}])
    part["trees"][0]["members"] = {"0": [8]}
    features = [category("x", own=0, free=1, rent=2.5, other=0.5)]
    for proof in [bound()], [{"split": 0, "levels": [2]}, {}, bound()]:
        assert proves(2.5, model(part, columns=columns), proof, features=features)
    linear = model(network(([[2]], [-1]), maps=[{"column": 0, "level": 1}]), columns=columns)
    assert proves(2.5, linear, [bound()], features=features)


def test_a_fill(proves, code):
    empty = {"name": "x", "value": None, "low": 0, "high": 10, "fill": 2}
    part = trees((0, 3, -1, 1))
    part["trees"][0]["missing_left"] = [1, 0, 0]
    assert proves(2, model(part), [{"fill": 0}, bound(), {}], features=[empty, Y])
    assert code(model(part), [bound()], features=[{"name": "x", "value": None}, Y]) == 0
    assert code(STEP, [bound()], features=[{"name": "x", "value": None}, Y]) == 3
    linear = model(network(([[1]], [-5]), maps=[{"column": 0, "missing": 1}]))
    assert proves(2, linear, [{"fill": 0}, bound(), {}], features=[empty, Y])
    assert code(linear, [bound(price=1)], bound=3, features=[empty, Y]) == 3


def test_a_derived_number_is_free(code):
    derived = {"name": "x", "value": 0, "low": 0, "derived": True}
    codes = [code(STEP, [bound()], bound=0.1, max_changes=0, features=[derived | {"high": h}, Y]) for h in (3, 4)]
    assert codes == [0, 3]


@pytest.mark.parametrize(("norm", "price", "distance"), [("1", 4, 3), ("2", 25 / 24, 2.4)])
def test_a_linear_model(proves, norm, price, distance):
    assert proves(distance, LINE, [bound(price=price)], room=NEAR, norm=norm)


def test_a_linear_model_under_the_infinity_norm(proves):
    assert proves(2, LINE, [{"drop": [[0, 2, 10], [1, 2, 10]]}, bound()], features=WHOLE, norm="inf")


def test_a_link(proves, code):
    # With y at most x, the nearest point is x = y = 12 / 7.
    links = [{"factors": [[0, -1], [1, 1]], "low": None, "high": 0}]
    assert proves(24 / 7, LINE, [bound(term(), {"link": 0, "weight": -0.5}, price=3.5)], room=NEAR, links=links)
    assert code(LINE, [bound({"link": 0, "weight": 1})], links=links) == 3


def test_a_link_counts_from_the_rows_values(code):
    features = [number("x", 6), Y]
    for low, expected in (4, 3), (4.5, 0):
        links = [{"factors": [[0, 1]], "low": low, "high": None}]
        assert code(LINE, [bound({"link": 0, "weight": 1})], links=links, features=features) == expected


def test_several_models(proves):
    models = [STEP, model(trees((1, 4, -1, 1)))]
    assert proves(9, models, [{"split": 0, "at": 3}, bound(), bound(term(model=1))], features=WHOLE)


def test_every_model_must_accept_the_answer(code):
    models = [STEP, model(trees((1, 4, -1, 1)))]
    for y, proof, expected in (5, [bound(term(model=1))], 0), (4, [bound(term(model=1))], 3), (4, [{"class": 0}], 3):
        accepted = [{"class": 0, "proofs": [[bound()]]}, {"class": 0, "proofs": [proof]}]
        assert code(models, [{}], bound=0, answer=answer(4, y, accepted=accepted)) == expected


def test_trees_and_a_network_under_one_head(proves):
    head = {"outputs": [{"terms": [[0, 2], [1, 1]], "constant": 1}]}  # 2 (-1 or 1) + 3 x + 4 y - 11
    both = model(STEP["parts"][0], LINE["parts"][0], head=head)
    assert proves(3.25, both, [bound(price=4)], room=NEAR, features=[number("x", step=1), Y])


def test_the_slopes_of_a_relu(proves):
    # With the slope 1, the error is at most 2, so the margin is at most x - 3.
    assert proves(3, KINK, [bound(term(slopes=slopes(128)), price=1)], room=NEAR)
    # With the slope 0, the error is at most the top of x - 2 in the simplex. An odd byte makes that a chord.
    assert proves(5, KINK, [bound(term(slopes=slopes(0)))], room=NEAR)
    assert proves(5, KINK, [bound(term(slopes=slopes(65)), price=0.6)], room=NEAR)


def test_an_odd_slope_needs_the_simplex(code):
    assert code(KINK, [bound(term(slopes=slopes(1)))], bound=1, norm="2") == 3


def test_phases(proves, code):
    margin, phase = term(slopes=slopes(64)), {"relu": [0, 0], "weight": 1, "slopes": slopes(64)}
    assert proves(5, KINK, [{"relu": [0, 0]}, bound(margin, price=1), bound(margin)], room=NEAR)
    assert proves(2, KINK, [{"relu": [0, 0]}, bound(phase, price=1), bound(margin)], room=NEAR)
    assert code(KINK, [{"relu": [0, 0]}, bound(margin, price=1), bound(phase, price=1)], bound=1) == 3
    assert code(KINK, [bound(phase, price=1)], bound=1) == 3


def test_a_shift(proves, code):
    # The model rejects x above 5. Each x from 4 to 6 overshoots to 6 or beyond.
    window = model(trees((0, 3, -1, (0, 5, 1, (0, 7, -1, 1)))))
    overshoot = {"share": 0.5, "low": 0, "high": 10, "whole": True}
    features = [number("x", step=1, overshoot=overshoot), Y]

    def proof(x):
        return [{"split": 0, "at": 3}, bound(), {"split": 0, "at": 5}, bound(term(shift=[[0, x]])), bound()]

    assert proves(8, window, proof(6), features=features)
    assert [code(window, proof(x), bound=8, features=features) for x in (3, 5.5, 7)] == [3, 3, 3]
    assert code(window, proof(6), bound=8, features=WHOLE) == 3
    derived = {"name": "y", "value": 0, "low": 0, "high": 1, "derived": True}
    assert code(window, [{"split": 1, "at": 0}, *proof(6), *proof(6)], bound=8, features=[features[0], derived]) == 3


def test_a_shift_must_suit_both_ends_of_the_side(code):
    # The model rejects only 5. That is in the overshoot box of 4, but not in that of 6.
    features = [number("x", 0, 4, 6, step=1, overshoot={"share": 0.5, "low": 0, "high": 10, "whole": True}), Y]
    assert code(model(trees((0, 4, 1, (0, 5, -1, 1)))), [bound(term(shift=[[0, 5]]))], features=features) == 3


def test_a_shifted_number_has_no_charges(code):
    features = [number("x", 0, 4, 5, step=1, overshoot={"share": 0.5, "low": 0, "high": 10, "whole": True}), Y]
    proof = [bound(term(shift=[[0, 6]], unit=9, charges=[[0, 0, 1]]))]
    assert code(model(trees((0, 5, 1, -1))), proof, features=features, cuts=[[0, 4]]) == 0


def test_a_shift_ignores_the_phases(code):
    # The model gives 1 - relu(x - 2). At x = 2 the ReLU may be called off, but it is on at the far end, 4.
    features = [number("x", 0, 2, 2, overshoot={"share": 1, "low": 0, "high": 10, "whole": False}), Y]
    shifted = bound(term(shift=[[0, 4]], slopes=slopes(128)))
    falling = model(network(([[1], [0]], [-2]), ([[-1]], [1])))
    assert code(falling, [{"relu": [0, 0]}, shifted, shifted], features=features) == 0


def test_the_divisor_of_the_leaves(proves):
    # A margin of -1.5 + 1 + 1 can be lowered by 0.5. That leaves the bound of the trees with the base -2.
    halves = model(trees((0, 3, 0, 1), (1, 4, 0, 1), base=[-1.5]))
    assert proves(9, halves, [bound(CHARGED, price=0.125)], room=NEAR, features=WHOLE, cuts=CUTS)


def constant(*outputs, **more):
    return model(trees(list(outputs), base=[0] * len(outputs)), **more)


LOGIT = math.log(4)  # Of 0.8, to within 1e-15.
CUT_OFF = {"cut_off": {"class": 1, "probability": 0.75}}


@pytest.mark.parametrize(
    ("outputs", "more", "target", "is_accepted"),
    [
        ([LOGIT + 2e-12], {"outputs": "logits"}, {"classes": [1], "threshold": 0.8}, True),
        ([LOGIT + 5e-13], {"outputs": "logits"}, {"classes": [1], "threshold": 0.8}, False),
        ([-LOGIT - 2e-12], {"outputs": "logits"}, {"classes": [0], "threshold": 0.8}, True),
        ([0], {"outputs": "logits"}, {"classes": [0]}, False),
        ([0], {"outputs": "logits", "breaks_ties": True}, {"classes": [0]}, True),
        ([0], {"outputs": "logits", "breaks_ties": True}, {"classes": [1]}, False),
        ([0], {"outputs": "logits", "breaks_ties": True}, {"classes": [0], "threshold": 0.5}, False),
        ([0.75], {"outputs": "probabilities", "breaks_ties": True} | CUT_OFF, {"classes": [1]}, True),
        ([0.75], {"outputs": "probabilities", "breaks_ties": True} | CUT_OFF, {"classes": [0]}, False),
        ([0.74], {"outputs": "probabilities"} | CUT_OFF, {"classes": [0]}, True),
        ([1, 1 + LOGIT + 2e-12], {"outputs": "logits"}, {"classes": [1], "threshold": 0.8}, True),
        ([1, 1 + LOGIT], {"outputs": "logits"}, {"classes": [1], "threshold": 0.8}, False),
        ([0.25, 0.5, 0.25], {"outputs": "probabilities"}, {"classes": [0, 2], "threshold": 0.49}, True),
        ([0.25, 0.5, 0.25], {"outputs": "probabilities"}, {"classes": [0, 2], "threshold": 0.5}, False),
        ([LOGIT + 1e-15], {"outputs": "logarithms"}, {"interval": [4, None]}, True),
        ([LOGIT - 1e-15], {"outputs": "logarithms"}, {"interval": [4, None]}, False),
        ([LOGIT - 1e-15], {"outputs": "logits"}, {"interval": [0, 0.8]}, True),
        ([LOGIT + 1e-15], {"outputs": "logits"}, {"interval": [0, 0.8]}, False),
        ([2], {}, {"interval": [2, None]}, True),
        ([2], {}, {"interval": [None, math.nextafter(2, 0)]}, False),
    ],
)
def test_targets_and_ties(code, outputs, more, target, is_accepted):
    models = constant(*outputs, **more)
    assert code(models, [bound()], target) == (3 if is_accepted else 0)
    assert code(models, [{}], target, bound=0, answer=answer(0, 0)) == (0 if is_accepted else 3)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_logit_within_its_rounding_proves_nothing(code, side):
    # These leaves add up to the logarithm of 2 to 58 digits. The checker knows it to 56.
    rest, leaves = sum(Fraction(1, k * 2**k) for k in range(1, 400)) + Fraction(side, 10**58), []
    for _ in range(5):
        leaves.append(float(rest))
        rest -= Fraction(leaves[-1])
    models, target = model(trees(*leaves), outputs="logarithms"), {"interval": [2, None]}
    assert [code(models, [bound()], target), code(models, [{}], target, bound=0, answer=answer(0, 0))] == [3, 3]


def test_each_wanted_class_needs_a_proof(code):
    target = {"classes": [0, 2]}
    assert code(constant(1, 2, 0, outputs="logits"), [{"class": 0}, bound(), bound()], target) == 0
    assert code(constant(1, 2, 3, outputs="logits"), [{"class": 0}, bound(), bound()], target) == 3
    assert code(constant(1, 2, 3, outputs="logits"), [bound()], target) == 3


def test_the_answer_must_be_valid(code):
    def check(*values, **claim):
        return code(STEP, [{}], **{"bound": 0, "features": WHOLE, "answer": answer(*values)} | claim)

    assert [check(4, 0), check(3, 0), check(4.5, 0), check(11, 0), check(None, 0)] == [0, 3, 3, 3, 3]
    assert [check(4, 1, max_changes=most) for most in (2, 1)] == [0, 3]
    links = [{"factors": [[0, 1], [1, -2]], "low": 0, "high": 2}]
    assert [check(4, y, links=links) for y in range(4)] == [3, 0, 0, 3]


def test_the_answers_overshoot_box_must_be_accepted(code):
    def check(x, share, is_whole, gap=(33, 34)):
        overshoot = {"share": share, "low": 0, "high": 50, "whole": is_whole}
        features = [number("x", high=40, overshoot=overshoot), Y]
        models = model(trees((0, gap[0], 1, (0, gap[1], -1, 1))))
        return code(models, [{}], bound=0, features=features, answer=answer(x, 0))

    assert [check(30, 0.1, True), check(30, 0.11, True), check(30, 0.11, False)] == [0, 3, 3]
    assert [check(30, 0.5, is_whole, (33.25, 33.75)) for is_whole in (True, False)] == [0, 3]


def test_the_answers_derived_ranges_must_be_accepted(code):
    features = [{"name": "x", "value": 0, "low": 0, "high": 10, "derived": True}, Y]
    codes = [code(STEP, [{}], bound=0, features=features, answer=answer(5, 0, derived=[[0, x, 5]])) for x in (3.5, 3)]
    assert codes == [0, 3]


@pytest.mark.parametrize(("norm", "distance"), [("1", 14), ("2", 10), ("inf", 8)])
def test_the_status_must_fit_the_gap(code, norm, distance):
    claim = {"bound": 3, "status": "optimal", "answer": answer(6, 8), "norm": norm}
    assert [code(STEP, [bound()], gap=1 - 3 / distance + more, **claim) for more in (1e-15, -1e-15)] == [0, 3]


def test_the_status_must_fit_the_bound(code):
    assert code(STEP, [bound()], bound=3, status="impossible") == 3
    assert code(STEP, [bound()], bound=3, status="optimal", gap=0.5) == 2
    assert code(constant(-1), [bound()], status="bound") == 3
