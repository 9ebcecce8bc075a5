"""Properties in PRISM's language and in JANI: what they mean, and what is said when they cannot be answered."""

import json
import math
import operator
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import exactssp
from exactssp.core import limits
from exactssp.logic.expressions import expression_text
from exactssp.logic.parsing import parse_expression

FAULTS = Path(__file__).with_name("faults")
GAME = """
mdp
const int N; const double p = 1/3; // const int wrong = 1;
formula far = x >= N - 1;
module game
  x : [0..N] init 1; lucky : bool;
  [bet]  x>0 & x<N -> p : (x'=x+1) + 1-p : (x'=x-1) & (lucky'=false);
  [bold] x>0 & 2*x<=N -> 0.4 : (x'=2*x) & (lucky'=true) + 0.6 : (x'=0);
  [rest] x=2 & !lucky -> 0.5 : true + 0.5 : (lucky'=true);
  []     x=0 | x=N -> true;
endmodule
label "goal" = x=2; label "over" = x=0 | x=N;
rewards "time" true : 1; [bold] true : 2; endrewards
rewards "fee" [bet] true : 1; [rest] true : 3; endrewards
"""
FOR_STORM = [
    "Pmax=? [F x=N]", "Pmin=? [F far]", "Pmax=? [!lucky U x=N]", "Pmin=? [G x>0]", "Pmax=? [G<=3 x>0]",
    "Pmax=? [F<=4 x=N]", "Pmin=? [F<3 x=0]", "Pmax=? [X x=2]",
    'Pmax=? [F^{rew{"fee"}<=2} x=N]', 'Pmin=? [F^{rew{"time"}<7} "over"]', 'Pmax=? [F^{rew{"fee"}>=4} x=N]',
    'Pmax=? [F^{rew{"fee"}>1} x=0]', 'R{"time"}max=? [F "over"]', 'R{"fee"}min=? [F "over"]', 'R{"fee"}max=? [C<=5]',
    'Tmin=? [F "over"]', 'Pmax=? [F mod(x, 3)=0 & floor(x/2)=1]', 'Pmin=? [F (lucky ? x : max(x, 3)) = 4]',
]  # fmt: skip
STORM = """
import json, sys, stormpy
program = stormpy.parse_prism_program(sys.argv[1])
properties = stormpy.parse_properties(sys.argv[2], program)
program, properties = stormpy.instantiate_constants(program, "N=5", properties)
model = stormpy.build_model[stormpy.Rational](program, properties)
exact = stormpy.environments.exact()
results = [stormpy.model_checking(model, x, only_initial_states=True, environment=exact) for x in properties]
print(json.dumps([str(result.get_value(0)) for result in results]))
"""


@pytest.fixture(scope="module")
def game_path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("game") / "game.prism").write_text(GAME)
    return path


@pytest.fixture(scope="module")
def game(game_path):
    return exactssp.load(game_path, constants={"N": 5}, cost="time")


def test_answers_agree_with_storm(game_path, game):
    command = [sys.executable, "-c", STORM, game_path, ";".join(x for x in FOR_STORM if "G<=" not in x)]
    expected = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])
    answers = exactssp.check(game_path, FOR_STORM, constants={"N": 5})
    assert [str(answer.value) for text, answer in answers.items() if "G<=" not in text] == expected
    assert answers["Pmax=? [G<=3 x>0]"].value == 1 - exactssp.check(game, "Pmin=? [F<=3 x=0]").value
    model = exactssp.load(game_path, constants={"N": 5}, cost=0)
    assert all(exactssp.verify(answer.certificate, model).accepted for answer in answers.values())


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Rmax=? [F x=0|x=N]", 'R{"time"}max=? [F "over"]'),
        ('R{2}min=? [F "over"]', 'Rmin{"fee"}=? [F "over"]'),
        ("Pmin=? [x>0 W x=N]", "Pmin=? [G x>0]"),
        ("Pmin=? [false R x>0]", "Pmin=? [G x>0]"),
        ("Pmax=? [F=1 x=2]", "Pmax=? [X goal]"),
        ("Pmax=? [F<=N-1 (x=N)]", "Pmax=? [F<5 x==N && true]"),
        ("Pmax=? [F x=N {x>0}{min}]", "filter(min, Pmax=? [F x=N], x>0)"),
        ("Pmax=? [F>=3 x=1]", "Pmax=? [F>2.5 x=1]"),
        ('Pmax=? [F{rew{"fee"}>=4} x=N]', 'Pmax=? [F^{rew{"fee"}>=4} x=N]'),
        ("Pmax=? [(((!lucky) U (x=N)))]", "Pmax=? [(!lucky) U (x=N)]"),
        ("Pmax=? [(F x=N)]", "Pmax=? [F x=N]"),
        ("Pmax=? [F<0 true]", "Pmax=? [F false]"),
    ],
)
def test_spellings(game, text, same):
    assert exactssp.check(game, text).value == exactssp.check(game, same).value


def test_thresholds_hold_for_every_strategy_and_are_exact(game):
    low, high = (exactssp.check(game, f"P{direction}=? [F x=N]").value for direction in ("min", "max"))
    hair = Fraction(1, 10**40)
    for text, holds in [
        (f"P>={low}", True), (f"P>{low}", False), (f"P>{low - hair}", True), (f"P<={high}", True),
        (f"P<{high}", False), (f"P<={high - hair}", False), (f"Pmax>={high}", True), (f"Pmin<{high}", True),
    ]:  # fmt: skip
        for tolerance in (None, "1/10"):
            assert exactssp.check(game, f"{text} [F x=N]", tolerance=tolerance).value is holds


def test_filters(game):
    values = exactssp.reach(game, "x=N").values
    inner = [value for state, value in values.items() if 0 < values.model.valuation(state)["x"] < 5]
    expected = {"min": min(inner), "max": max(inner), "sum": sum(inner), "avg": sum(inner) / len(inner)}
    assert {x: exactssp.check(game, f'filter({x}, Pmax=? [F x=N], !"over")').value for x in expected} == expected
    expected = {"forall": False, "exists": True, "count": sum(value > Fraction(1, 4) for value in inner)}
    assert {x: exactssp.check(game, f'filter({x}, Pmax>1/4 [F x=N], !"over")').value for x in expected} == expected


def test_several_initial_states_need_a_filter_unless_they_agree(write):
    path = write("m.prism", "dtmc module m x:[0..2]; [] x>0 -> (x'=x-1); endmodule init x>0 endinit")
    answers = exactssp.check(path, ["P=? [F x=0]", "T=? [F x=0]", "T<2 [F x=0]"])
    assert (answers["P=? [F x=0]"].value, answers["T<2 [F x=0]"].value) == (1, False)
    assert "ranges from 1 to 2 over 2 states" in answers["T=? [F x=0]"].error


def test_rmax_is_infinite_where_maximize_is_not():
    path = FAULTS / "may-miss-goal.prism"
    assert exactssp.check(path, 'Rmax=? [F "goal"]').value == math.inf
    assert exactssp.solve(exactssp.load(path, maximize=True)).values[0] == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("S=? [x=0]", "operator S"),
        ("Rmax=? [I=3]", "operator I"),
        ("Rmax=? [C]", "operator C"),
        ("Pmax=? [F G x=0]", "operator G"),
        ("Pmax=? [F P>0.5 [X x=0]]", "operator P"),
        ("E [F x=0]", "operator E"),
        ("multi(Pmax=? [F x=0], Pmax=? [F x=N])", "operator multi"),
        ("1 - Pmax=? [F x=0]", "operator Pmax"),
        ("P>0 [F x=0] & P>0 [F x=1]", "operator &"),
        ("filter(argmax, Pmax=? [F x=0])", "filter argmax"),
        ("Pmax=? [F log(x, 2)>1]", "function log"),
        ("Pmax=? [F^{steps<=1, steps>0} x=0]", "several bounds"),
        ("P=? [F x=0]", "needs min or max"),
        ("Pmax=? [F y=0]", "'y' is not a variable"),
        ("P>=2 [F x=0]", "not a prob"),
        ('Pmax=? [F "won"]', "no label 'won'"),
        ('R{"cash"}max=? [F x=0]', "no reward 'cash'"),
        ("Pmax=? [F x]", "true or"),
        ("Pmax=? [F<=x x=0]", "not a constant"),
        ("Pmax=? [F 1/x>0]", "no rational value"),
        ("Pmax=? [F x=0", "expected ']'"),
        ("Pmax=? [F x+lucky>0]", "cannot be applied"),
        ("filter(max, Pmax=? [F x=0], x>9)", "matches 0 states"),
        ("filter(forall, Pmax=? [F x=0])", "needs a threshold"),
        (f"Pmax=? [F {'(' * 999}x=0]", "nested"),
        ("Pmax=? [F __import__('os')]", "expected"),
        ("Pmax=? [F 9^(9^9)>0]", "no rational value"),
        ("Pmax=? [F pow(-x, 0.5)>0]", "no rational value"),
        ("Pmax=? [F pow(x, 0.5)+1>2]", "no rational value"),
        ("P>pow(0.5, 0.5) [F x=0]", "not a constant rational"),
        pytest.param(f"Pmax=? [{'(' * 999}F x=0{')' * 999}]", "nested", id="deep path"),
    ],
)
def test_a_property_without_an_answer_names_the_cause_and_spares_the_others(game, text, words):
    answers = exactssp.check(game, f'"bad": {text};\n"good": Pmax=? [F "over"]')
    assert (words in answers["bad"].error, answers["good"].value) == (True, 1)
    assert words in " ".join(str(answers).split())
    with pytest.raises(exactssp.InputError, match="property 'bad'"):
        _ = answers["bad"].value
    with pytest.raises(exactssp.InputError):
        exactssp.check(game, text)


def test_a_file_of_properties_as_people_write_it(game_path, write):
    text = (
        '\ufeff// odds\r\nconst int T;\r\nconst K = T + 1; /* a; b */\r\nlabel "rich" = x >= K;\r\nconst int U2;\r\n'
        'Pmax=? [ F<=T "rich" ]\r\n\r\n"two lines": Pmin=?\r\n  [ F “over” ] // no semicolon\r\n"open": Pmax=? [F x=U2]'
    )
    answers = exactssp.check(game_path, write("game.props", text), constants={"N": 5, "T": 2})
    assert (answers['Pmax=? [ F<=T "rich" ]'].value, answers["two lines"].value) == (Fraction(4, 25), 1)
    assert "game.props, line 10, property 'open': the constant 'U2' has no value" in answers["open"].error
    with pytest.raises(exactssp.InputError, match="two properties have the name 'a'"):
        exactssp.check(game_path, '"a": Pmax=? [F x=0]; "a": Pmin=? [F x=0]', constants={"N": 5})


ARITHMETIC = [(6, "+", operator.add), (6, "-", operator.sub), (7, "*", operator.mul)]
COMPARISONS = [(5, "<", operator.lt), (5, ">=", operator.ge), (4, "!=", operator.ne)]
CONNECTIVES = [(0, "=>", lambda a, b: not a or b), (1, "|", operator.or_), (2, "&", operator.and_)]


def random_tree(rng, layers):
    """How tightly an expression binds, its text with as few brackets as will do, and its value as a function of x."""
    if not layers:
        return rng.choice([(9, "x", lambda x: x), (9, "N", lambda x: 5), (8, "-2", lambda x: -2)])
    (binding, sign, function), (left, right) = rng.choice(layers[0]), (random_tree(rng, layers[1:]) for _ in "lr")
    first, second = (f"({text})" if own < binding + k else text for k, (own, text, _) in enumerate((left, right)))
    if layers[0] is COMPARISONS and rng.random() < 0.3:
        return 3, f"!{first} {sign} {second}", lambda x: not function(left[2](x), right[2](x))
    return binding, f"{first} {sign} {second}", lambda x: function(left[2](x), right[2](x))


def test_expressions_agree_with_their_trees(game):
    model = exactssp.check(game, "Pmax=? [F true]").model
    for seed in range(100):
        _, text, holds = random_tree(random.Random(seed), [CONNECTIVES] * 2 + [COMPARISONS] + [ARITHMETIC] * 2)
        assert set(exactssp.reach(model, text).target) == {s for s in model.states if holds(model.valuation(s)["x"])}
        assert parse_expression(expression_text(parse_expression(text))) == parse_expression(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pow(x, 0.5) >= 2", {4, 5}),
        ("pow(x/4, 1/2) = 1/2", {1}),
        ("pow(x, 0.5) > -3", {0, 1, 2, 3, 4, 5}),
        ("1.41421356237309504880 < pow(x, 0.5) & pow(x, 0.5) < 1.41421356237309504881", {2}),
        ("pow(x, 1/2) = pow(x*x, 1/4) & pow(x, 2/3) > pow(x, 1/2)", {2, 3, 4, 5}),
        ("x > 0 & pow(x, -0.5) < 0.5", {5}),
    ],
)
def test_roots_are_compared_exactly(game, text, expected):
    result = exactssp.reach(game, text)
    assert {result.model.valuation(state)["x"] for state in result.target} == expected


def test_a_goal_may_be_an_expression(game_path, run):
    by_label, by_text = (exactssp.load(game_path, constants={"N": 5}, cost=1, goal=x) for x in ("over", "x=0 | x=N"))
    assert by_label == by_text == by_label.retarget(goal='!(0 < x & x < N) | "over" & far')
    assert "no state satisfies" in run("solve", game_path, "--set", "N=5", "--cost", 1, "--goal", "x>N")[2]


def test_verify_confirms_the_target_and_the_reward(game, game_path):
    certificate = exactssp.check(game, 'R{"time"}min=? [F x=0 | far]').certificate
    assert "The target is where (x = 0) | far. The reward is 'time'." in exactssp.verify(certificate, game).claim
    assert exactssp.verify(certificate, game.retarget(cost="fee")).rule == "same-model"
    assert exactssp.verify(certificate, exactssp.load(game_path, constants={"N": 6}, cost="time")).rule == "same-model"
    certificate["source"]["target"] = "x = 0"
    assert "not those where" in exactssp.verify(certificate, game).reason


def test_verify_tells_a_start_that_is_not_the_initial_state(game):
    certificate = exactssp.check(game, "Pmax=? [F x=N]").certificate
    assert "That start is the model's own." in exactssp.verify(certificate, game).claim
    claim = certificate["claims"]["reach"]
    claim["start"] = claim["target"]
    assert "it is 1. That start is not the model's own." in exactssp.verify(certificate, game).claim


def test_a_constant_that_the_model_does_not_use_may_stay_open(write, run):
    path = write("m.prism", f"{GAME} const int limit; const bool flag;")
    properties = '"free": Pmax=? [F "over"]; "bound": Pmax=? [F<=limit x=2]'
    answers = exactssp.check(path, properties, constants={"N": 5})
    assert (answers["free"].value, "'limit' is not" in answers["bound"].error) == (1, True)
    assert exactssp.check(path, properties, constants={"N": 5, "limit": 1})["bound"].value == Fraction(2, 5)
    assert "set constants with" in run("check", path, properties)[2]
    assert "set only the constants" in run("check", path, properties, "--set", "N=5", "--set", "M=1")[2]
    answers = jani(write, *({"op": "Pmin", "exp": EVENTUALLY | {"step-bounds": {"upper": x}}} for x in ("K", "open")))
    assert (answers["0"].value, "'open' is not" in answers["1"].error) == (Fraction(3, 4), True)


def test_a_comment_ends_at_a_carriage_return(game):
    assert list(exactssp.check(game, '"a": Tmin=? [F far] // one\r"b": Tmax=? [F far]')) == ["a", "b"]


def jani(write, *expressions, pays=(1, 1), x_name="x"):
    """A coin is tossed until it shows heads. `r` is 10 in the location, and `pays` on the two destinations."""
    destinations = [
        {
            "location": "l",
            "probability": {"exp": 0.5},
            "assignments": [{"ref": "x", "value": x}, {"ref": "r", "value": r}],
        }
        for x, r in enumerate(pays)
    ]
    edge = {"location": "l", "guard": {"exp": {"op": "=", "left": "x", "right": 0}}, "destinations": destinations}
    location = {"name": "l", "transient-values": [{"ref": "r", "value": 10}, {"ref": "done", "value": HEADS}]}
    document = {
        "jani-version": 1,
        "name": "coin",
        "type": "dtmc",
        "features": ["derived-operators", "functions", "arrays"],
        "constants": [{"name": "K", "type": "int", "value": 2}, {"name": "open", "type": "int"}],
        "functions": [
            {
                "name": "is",
                "type": "bool",
                "parameters": [{"name": "n", "type": "int"}],
                "body": {"op": "=", "left": "x", "right": "n"},
            },
            {
                "name": "is_beyond",
                "type": "bool",
                "parameters": [{"name": "x", "type": "int"}],
                "body": {"op": "call", "function": "is", "args": [{"op": "+", "left": "x", "right": 1}]},
            },
        ],
        "variables": [
            {
                "name": "x",
                "type": {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 1},
                "initial-value": 0,
            },
            {
                "name": "row",
                "type": {"kind": "array", "base": "int"},
                "initial-value": {"op": "av", "elements": [5, 7]},
            },
            {"name": "r", "type": "real", "transient": True, "initial-value": 0},
            {"name": "done", "type": "bool", "transient": True, "initial-value": False},
        ],
        "automata": [{"name": "a", "locations": [location], "initial-locations": ["l"], "edges": [edge]}],
        "system": {"elements": [{"automaton": "a"}]},
        "properties": [
            {"name": str(k), "expression": {"op": "filter", "fun": "values", "states": {"op": "initial"}, "values": x}}
            for k, x in enumerate(expressions)
        ],
    }
    return exactssp.check(write("coin.jani", json.dumps(document).replace('"x"', f'"{x_name}"')))


HEADS = {"op": "=", "left": "x", "right": 1}
EVENTUALLY = {"op": "F", "exp": "done"}
AT_MOST_K = {"exp": "r", "accumulate": ["steps"], "bounds": {"upper": "K"}}


def test_jani_properties(write):
    def total(exp, *moments, **until):
        return {"op": "Emin", "exp": exp, "accumulate": moments, **(until or {"reach": HEADS})}

    def chance(**bounds):
        return {"op": "Pmin", "exp": EVENTUALLY | {name.replace("_", "-"): x for name, x in bounds.items()}}

    expected = [
        (total("r", "steps"), 2), (total("r", "exit"), 20), (total("r", "exit", "steps"), 22), (total("K", "steps"), 4),
        (total("r", "steps", **{"step-instant": "K"}), Fraction(3, 2)),
        (chance(step_bounds={"upper": 3, "upper-exclusive": True}), Fraction(3, 4)),
        (chance(reward_bounds=[AT_MOST_K]), Fraction(3, 4)),
        ({"op": "Pmax", "exp": {"op": "G", "exp": {"op": "call", "function": "is", "args": [0]}}}, 0),
        ({"op": "<", "left": 0.5, "right": chance()}, True),
    ]  # fmt: skip
    answers = jani(write, *(expression for expression, _ in expected), {"op": "Smin", "exp": "done"})
    assert [answers[str(k)].value for k in range(len(expected))] == [value for _, value in expected]
    assert all(exactssp.verify(x.certificate, answers.model).accepted for x in answers.values() if x.error is None)
    assert "'Smin' is not supported" in answers[str(len(expected))].error


def test_a_bound_sees_the_reward_of_each_destination(write):
    at_most = [{"op": "Pmin", "exp": EVENTUALLY | {"reward-bounds": [AT_MOST_K]}}]
    assert jani(write, *at_most, pays=(0, 4)).value == 0  # the mean, 2, would be within the bound
    assert jani(write, *at_most, pays=(4, 0)).value == Fraction(1, 2)


def test_jani_expressions(write):
    long_goal = HEADS
    for _ in range(200):
        long_goal = {"op": "∧", "left": True, "right": long_goal}
    targets = [
        {"op": "call", "function": "is_beyond", "args": [0]},  # its parameter must not hide the variable from `is`
        {"op": "=", "left": {"op": "aa", "exp": "row", "index": 1}, "right": {"op": "+", "left": "x", "right": 6}},
        {"op": "=", "left": "x", "right": {"op": "-", "left": 3, "right": {"op": "-", "left": 4, "right": 2}}},
        long_goal,
    ]
    answers = jani(write, *({"op": "Emin", "exp": 1, "accumulate": ["steps"], "reach": x} for x in targets))
    assert [answer.value for answer in answers.values()] == [2] * len(targets)
    assert all("target" in answer.certificate["source"] for answer in answers.values())
    assert set(answers.model.valuation(0)) == {"x", "row_at_0", "row_at_1", "r", "done"}


@pytest.mark.parametrize("name", ["on-table", "the x"])
def test_jani_names_that_prism_cannot_spell(write, name):
    answers = jani(write, {"op": "Pmin", "exp": {"op": "F", "exp": HEADS}}, x_name=name)
    assert (answers.value, exactssp.verify(answers.certificate, answers.model).accepted) == (1, True)


def test_a_jani_reward_may_be_a_formula(write):
    square, late = {"op": "*", "left": "r", "right": "r"}, {"op": "+", "left": "open", "right": "r"}
    expected = [(square, "steps", 10), (square, "exit", 200), (0.25, "steps", 0.5), ("x", "steps", 1), ("x", "exit", 0)]
    asked = [*expected, (late, "steps", None), ("r", "steps", 4)]
    answers = jani(
        write, *({"op": "Emin", "exp": x, "accumulate": [y], "reach": HEADS} for x, y, _ in asked), pays=(1, 3)
    )
    assert [None if answer.error else answer.value for answer in answers.values()] == [value for *_, value in asked]
    assert "constants with a value" in answers["5"].error
    assert all(exactssp.verify(x.certificate, answers.model).accepted for x in answers.values() if x.error is None)
    model = exactssp.load(answers.model.origin.name, goal="done", cost="(1/4)")
    assert (exactssp.solve(model).values[0], "zero" in model.valuation(0)) == (0.5, False)


def test_a_formula_that_storm_refuses_spares_the_other_properties(write):
    answers = jani(write, *({"op": "Emin", "exp": x, "accumulate": ["steps"], "reach": HEADS} for x in ("none", "r")))
    assert ("cannot work out the reward '(none)'" in answers["0"].error, answers["1"].value) == (True, 2)


def test_a_jani_reward_may_have_spaces_in_its_name(write):
    path = Path(jani(write, {"op": "Emin", "exp": "r", "accumulate": ["steps"], "reach": HEADS}).model.origin.name)
    answers = exactssp.check(spaced := write("spaced.jani", path.read_text().replace('"r"', '"the [net] fee"')))
    assert (answers.value, exactssp.verify(answers.certificate, answers.model).accepted) == (2, True)
    assert exactssp.check(spaced, 'R{"the [net] fee"}=? [F done]').value == 2


def test_steps_are_not_counted_beyond_a_deadlock(write):
    assert jani(write, {"op": "Emin", "exp": 1, "accumulate": ["steps"], "step-instant": 3}).value == Fraction(7, 4)


def test_a_bound_sees_the_reward_of_each_overlapping_command(write, tmp_path):
    chain = """dtmc module m x:[0..2]; [a] x=0 -> (x'=1); [b] x=0 -> (x'=1); [c] x=1 -> (x'=2); endmodule
    rewards "mixed" [a] true : 1; [b] true : 3; endrewards rewards "plain" x=0 : 1; [c] true : 1; endrewards"""
    properties = [
        '"mixed": P=? [F^{rew{"mixed"}<=1} x=2]',
        '"plain": P=? [F^{rew{"plain"}<=2} x=2]',
        '"total": R{"mixed"}=? [F x=2]',
    ]
    answers = exactssp.check(write("m.prism", chain), properties)
    assert [answer.value for answer in answers.values()] == [Fraction(1, 2), 1, 2]
    assert all(exactssp.verify(answer.certificate, answer.model).accepted for answer in answers.values())
    exactssp.save(answers["total"].model.retarget(goal="x=2"), tmp_path / "means.drn")
    assert "only the mean reward" in exactssp.check(tmp_path / "means.drn", properties)["mixed"].error


def test_the_check_command(run, game_path, write, tmp_path):
    path = write("g.props", '"win/lose": Pmax=? [F x=N];\n"sure": P>=1 [F "over"];\n"fee": R{"fee"}min=? [F far | x=0]')
    command = ["check", game_path, path, "--set", "N=5"]
    status, output, _ = run(*command, "--certificates", tmp_path / "proofs", "--compare", "win/lose=0.16")
    assert (status, "Answered 3 properties exactly" in output, "error" in output) == (0, True, True)
    assert sorted(file.name for file in (tmp_path / "proofs").iterdir()) == [
        "1.cert.json",
        "fee.cert.json",
        "sure.cert.json",
    ]
    for file in (tmp_path / "proofs").iterdir():
        assert run("verify", file, "--model", game_path, "--set", "N=5")[0] == 0
        assert run("verify", file, "--model", game_path, "--set", "N=6")[0] == 1
    assert json.loads(run(*command, "--name", "sure", "--json")[1])["answers"]["sure"]["value"] is True
    assert "--certificates" in run(*command, "--certificate", tmp_path / "c.json")[2]
    assert run("check", game_path, "P>0.9 [F x=N]", "--set", "N=5")[0] == 1
    status, output, _ = run("check", game_path, "S=? [x=0]", "Pmax=? [F x=0]", "--set", "N=5")
    assert (status, "Answered 1 of 2" in output) == (2, True)
    assert "14/17" in run("check", "gym:FrozenLake-v1", 'Pmax=? [F "15"]')[1]
    assert "no property" in run("check", game_path, "--set", "N=5")[2]


def test_the_reach_command(run, game_path, game, tmp_path):
    command = ["reach", game_path, "--set", "N=5", "--target", "x=N", "--avoid", "lucky & x<N"]
    expected = exactssp.check(game, "Pmax=? [!(lucky & x<N) U x=N]").value
    assert run(*command, "--state", "init")[1] == f"0 (lucky=false & x=1): {expected}\n"
    for options in ([], ["--minimize", "--tolerance", "1e-6"], ["--steps", 5, "--save-policy", tmp_path / "p.csv"]):
        status, output, _ = run(*command, *options, "--certificate", tmp_path / "c.json")
        assert (status, "probability of reaching" in output) == (0, True)
        assert run("verify", tmp_path / "c.json", "--model", game_path, "--set", "N=5")[0] == 0
    assert json.loads(run("reach", "example:trap", "--json")[1])["values"]["goal"] == "1"


def test_verify_takes_the_options_of_check(run, game_path, write, tmp_path):
    path, proof = write("g.props", "const int most; Pmax=? [F<=most x=N]"), tmp_path / "c.json"
    assert run("check", game_path, path, "--set", "N=5", "--set", "most=4", "--certificate", proof)[0] == 0
    status, output, _ = run("verify", proof, "--model", game_path, "--set", "N=5", "--set", "most=4")
    assert (status, "Not used: 'most'" in output) == (0, True)
    assert run("verify", proof, "--model", game_path, "--set", "N=6", "--set", "most=4")[0] == 1


def test_a_certificate_on_each_outcomes_reward_is_compared_with_the_source(write):
    chain = """dtmc module m x:[0..1]; [a] x=0 -> (x'=1); [b] x=0 -> (x'=1); endmodule
    rewards "fee" [a] true : 1; [b] true : 3; endrewards"""
    certificate = exactssp.check(path := write("m.prism", chain), 'P=? [F^{rew{"fee"}<=1} x=1]').certificate
    assert exactssp.verify(certificate, exactssp.load(path)).accepted
    same_mean = write("other.prism", chain.replace(": 1", ": 0").replace(": 3", ": 4"))
    assert exactssp.verify(certificate, exactssp.load(same_mean)).rule == "same-model"


def test_a_verdict_is_in_lowest_terms(game):
    certificate = exactssp.check(game, "Pmax=? [F<=1 x=2]").certificate
    certificate["claims"]["horizon"]["lower"][0] = "600/1500"
    assert "at the start it is 2/5." in exactssp.verify(certificate).claim


def test_enclose_does_not_advise_itself(monkeypatch):
    def refuse(*_):
        raise limits.too_long("too much")

    monkeypatch.setattr("exactssp.analysis.enclose.enclose_problem", refuse)
    with pytest.raises(exactssp.BudgetError, match=r"^too much$"):
        exactssp.enclose(exactssp.example("paper"))
