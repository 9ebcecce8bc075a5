"""Small models of our own, each with the features of some sources in the Quantitative Verification Benchmark Set."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest

import exactssp
from exactssp.formats import storm_models


def proved_values(*sources, **constants):
    """The answers, each with a certificate that is accepted for the model."""
    answers = exactssp.check(*sources, constants=constants)
    assert [answer.error for answer in answers.values()] == [None] * len(answers)
    assert all(exactssp.verify(answer.certificate, answers.model).accepted for answer in answers.values())
    return [answer.value for answer in answers.values()]


RACE = """// no type is needed, and a comment that says dtmc gives none
const GOAL = 2; formula is_alone = !(b>=1&b<=GOAL);
module one a:[0..GOAL]; [] a=0 -> (a'=0); [] a=0 & is_alone -> 0.5 : (a'=1) + 0.5 : (a'=GOAL); endmodule
module
two=one[a=b, b=a] endmodule
formula unused = a>9?1:0+b>9?1:0;
"""


@pytest.mark.parametrize("text", [RACE, f"nondeterministic {RACE}", f"{RACE} mdp", RACE.replace("\n", "\r\n")])
def test_old_prism_models_with_formulas_in_renamed_modules(write, text):
    properties = """
    "eat": Pmax=? [ F (((a>=2)&(a<=2))|(b=GOAL)) ]
    "both":Pmax=?[F a>0&b>0]
    "until": Pmin=? [ !(a=1 & b=0) U a>=0 ];"""
    assert proved_values(write("m.nm", text), properties) == [Fraction(1, 2), 0, 1]


def test_a_bound_that_only_the_properties_declare_on_a_formula(write):
    text = """mdp const int capacity; formula empty = charge=0;
    module m charge:[0..capacity] init capacity; is_done:bool;
      [tick] !empty -> 1/3 : (charge'=charge-1) & (is_done'=true) + 2/3 : (charge'=charge-1) & (is_done'=false);
      [tick] empty -> (is_done'=false); endmodule
    rewards "use" [tick] is_done & !empty : 1; endrewards"""
    properties = 'const int U;\n\n"mean": R{"use"}max=? [ F empty ];\n"chance": Pmax=? [ F{rew{"use"}>=U} empty ];\n'
    assert proved_values(write("m.prism", text), write("m.props", properties), capacity=4, U=2) == [1, Fraction(7, 27)]


@pytest.mark.parametrize(("level", "steps"), [(1.0, math.inf), (0.99, 2), (0.49, 1)])
def test_a_target_by_a_square_root_of_rounded_constants(write, level, steps):
    text = """dtmc const double mu; const double lambda;
    const double east = 0.500000000000; const double north = -0.866025403784;
    formula length = pow(pow(east * k / 2, 2) + pow(north * k / 2, 2), 0.5);
    formula misses = pow(mu, 0) * pow(1 - mu, 1);
    module m k:[0..2]; [step] k<2 -> (1 / pow(2, 1)) : (k'=k+1) + misses : (k'=k+1); endmodule
    rewards "power" k<2 : 0.0000002778 * 3600000; endrewards"""
    properties = '"time": T=?[F length >= lambda]; "power": R{"power"}=?[F length >= lambda]'
    assert proved_values(write("m.prism", text), properties, mu=0.5, **{"lambda": level}) == [
        steps,
        steps * Fraction("1.00008"),
    ]


def test_the_worst_of_many_initial_states(write):
    text = """dtmc const int most; const int T = 0;
    module m got:[0..most]; phase:[0..3]; [time] got<most & phase>0 -> (phase'=phase-1);
      [reply] got<most & phase=0 -> 1/(most+1) : (got'=got+1) + most/(most+1) : (phase'=1);
      [] got=most -> true; endmodule
    init got=T & phase!=3 endinit rewards "time" [time] true : 2048; endrewards"""
    properties = '"old": R=?[ F got=most {"init"}{max} ]\n"new": filter(max, R=? [ F got=most ], "init")'
    assert proved_values(write("m.prism", text), properties, most=1) == [3 * 2048] * 2


def test_a_share_is_compared_exactly_and_labels_combine(write):
    text = """dtmc const int N; module m z:[0..N]; s:[0..1];
    [] s=0 -> 0.25 : (z'=2) & (s'=1) + 0.75 : (z'=3) & (s'=1); endmodule
    label "knowA" = z=2; label "knowB" = s=1;"""
    properties = ["P=? [ F s=1 & z/N<0.1 ]", 'P=?[ F !"knowA" & "knowB" ]']
    assert proved_values(write("m.prism", text), properties, N=30) == [Fraction(1, 4), Fraction(3, 4)]


def whole(lower, upper):
    return {"kind": "bounded", "base": "int", "lower-bound": lower, "upper-bound": upper}


def equals(left, right):
    return {"op": "=", "left": left, "right": right}


def edge(guard, *outcomes, action=None):
    """Each outcome is its probability and its assignments, each with an index if it is a pair."""

    def assignment(name, value):
        return {"ref": name} | dict(
            zip(("value", "index"), value if isinstance(value, tuple) else [value], strict=False)
        )

    destinations = [
        {"location": "l", "probability": {"exp": chance}, "assignments": [assignment(*x) for x in changes.items()]}
        for chance, changes in outcomes
    ]
    return {"location": "l", "guard": {"exp": guard}, "destinations": destinations} | (
        {"action": action} if action else {}
    )


def jani(write, variables, automata, target, **more):
    values = {"op": "Pmax", "exp": {"op": "U", "left": True, "right": target}}
    document = {
        "jani-version": 1,
        "name": "m",
        "type": "mdp",
        "features": ["derived-operators"],
        "variables": [{"name": name, "type": kind, "initial-value": value} for name, kind, value in variables],
        "restrict-initial": {"exp": True},
        "automata": [
            {"name": f"a{k}", "locations": [{"name": "l"}], "initial-locations": ["l"], **parts}
            for k, parts in enumerate(automata)
        ],
        "system": {"elements": [{"automaton": f"a{k}"} for k in range(len(automata))], "syncs": more.pop("syncs", [])},
        "properties": [
            {
                "name": "goal",
                "expression": {"op": "filter", "fun": "min", "states": {"op": "initial"}, "values": values},
            }
        ],
    }
    return write("m.jani", "\ufeff" + json.dumps(document | more, ensure_ascii=False))


def test_a_planners_goal_may_name_a_variable_that_no_action_changes(write):
    goal = {"op": "∧", "left": equals("at", 1), "right": equals("road", 2)}
    edges = [edge(equals("at", 0), ({"op": "/", "left": 2, "right": 5}, {"at": 1}), (0.6, {"at": 2}))]
    path = jani(write, [("at", whole(0, 3), 0), ("road", whole(0, 3), 2)], [{"edges": edges}], goal)
    assert proved_values(path) == [Fraction(2, 5)]
    assert proved_values(path, "Pmax=? [F road=1]") == [0]


def test_modests_automata_with_like_named_variables_pass_values_as_they_synchronise(write):
    own = [{"name": "n", "type": whole(0, "N"), "initial-value": 0}]
    sender = [edge(equals("n", 0), (0.25, {"n": 1, "wire": 1}), (0.75, {"n": 1, "wire": "N"}), action="send")]
    receiver = [edge(equals("n", 0), (1, {"n": ("wire", 1), "seized": (equals("wire", 1), 2)}), action="send")]
    path = jani(
        write,
        [("wire", whole(0, "N"), 0), ("seized", "bool", False)],
        [{"variables": own, "edges": sender}, {"variables": own, "edges": receiver}],
        "seized",
        constants=[{"name": "N", "type": "int"}],
        actions=[{"name": "send"}],
        syncs=[{"synchronise": ["send", "send"], "result": "send"}],
    )
    assert proved_values(path, N=3) == [Fraction(1, 4)]


THIRDS = "mdp module m x:[0..3]; [] x=0 -> P : (x'=1) + P : (x'=2) + P : (x'=TOP); endmodule"


def test_rounded_probabilities_are_read_as_in_any_other_file(write, run):
    path = write("m.prism", THIRDS.replace("TOP", "3").replace("P", "0.333333"))
    assert proved_values(path, "Pmax=? [F x=3]") == [Fraction(1, 3)]
    assert "1/3" in run("check", path, "Pmax=? [F x>0]")[1]  # the note on what was done
    assert exactssp.check(path, "Pmax=? [F x>0]").model.valuation(0) == {"x": 0}
    with pytest.raises(exactssp.InputError, match="strict"):
        exactssp.check(path, "Pmax=? [F x=3]", strict=True)
    with pytest.raises(exactssp.InputError, match="sum"):
        exactssp.check(write("m.prism", THIRDS.replace("TOP", "3").replace("P", "0.3")), "Pmax=? [F x=3]")
    late = THIRDS.replace("TOP", "3").replace("P", "0.333333").replace("endmodule", "[] x=3 -> (x'=x+1); endmodule")
    with pytest.raises(exactssp.InputError, match="out of its range"):
        exactssp.check(write("m.prism", late), "Pmax=? [F x=3]")
    edges = [edge(equals("x", 0), (0.7, {"x": 1}), (0.30000000000000004, {"x": 2}))]
    assert proved_values(jani(write, [("x", whole(0, 2), 0)], [{"edges": edges}], equals("x", 2))) == [Fraction(3, 10)]


def test_a_range_of_one_value_spares_the_other_variables(write):
    text = """dtmc const int most; module m count:[0..most]; x:[0..2];
    [] x=0 -> (x'=1); [] x=1 -> 0.5 : (count'=min(count+1, CAP)) + 0.5 : (x'=2); endmodule"""
    assert proved_values(write("m.prism", text.replace("CAP", "most")), "T=? [F x=2]", most=0) == [3]
    with pytest.raises(exactssp.InputError):
        exactssp.check(write("m.prism", text.replace("CAP", "1")), "T=? [F x=2]", constants={"most": 0})
    edges = [edge(equals("x", 0), (1, {"x": 1})), edge(equals("x", 1), (0.5, {"count": 0}), (0.5, {"x": 2}))]
    path = jani(write, [("count", whole(0, 0), 0), ("x", whole(0, 2), 0)], [{"edges": edges}], equals("x", 2))
    assert proved_values(path, "Tmax=? [F x=2]") == [3]


def changed(write, path, change):
    document = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    change(document)
    return write("m.jani", json.dumps(document))


COIN = [{"edges": [edge(equals("x", 0), (0.25, {"x": 1}), (0.75, {"x": 2}))]}]


def test_a_range_of_one_value_is_found_before_any_state_is_built(write, monkeypatch):
    built, read = [], storm_models.read_valuations
    monkeypatch.setattr(storm_models, "read_valuations", lambda path: built.append(path) or read(path))
    text = """mdp const int most; const int less = most-1; global free : int init 0;
    module m count:[0..less]; x:[0..1]; [] x=0 -> (x'=1) & (count'=min(count+1, less)); endmodule
    module n = m[count=other, x=y] endmodule"""
    assert proved_values(write("m.prism", text), "Tmax=? [F x+y=2]", most=1) == [2]
    own = [{"name": "count", "type": whole(0, "most"), "initial-value": 0}]
    edges = [edge(equals("x", 0), (1, {"x": 1, "count": "step"}))]
    constants = [{"name": name, "type": "int"} for name in ("most", "step")]
    variables = [("x", whole(0, 1), 0), ("unassigned", whole(3, 3), 3)]
    path = jani(write, variables, [{"variables": own, "edges": edges}], equals("x", 1), constants=constants)
    assert (proved_values(path, most=0, step=0), len(built)) == ([1], 2)
    with pytest.raises(exactssp.InputError, match="its only value"):
        exactssp.check(path, constants={"most": 0, "step": 1})
    with pytest.raises(exactssp.InputError, match="its only value"):
        exactssp.check(write("m.prism", text.replace("+1, less", "+1, 1")), "Tmax=? [F x=1]", constants={"most": 1})


def test_a_range_with_one_end_beside_one_of_one_value(write):
    variables = [("x", {"kind": "bounded", "base": "int", "lower-bound": 0}, 0), ("count", whole(0, 0), 0)]
    edges = [edge(equals("x", 0), (0.25, {"x": 1, "count": 0}), (0.75, {"x": 2}))]
    assert proved_values(jani(write, variables, [{"edges": edges}], equals("x", 1))) == [Fraction(1, 4)]


def test_a_range_of_one_value_needs_no_initial_value(write):
    text = "dtmc module m count:[0..0]; x:[0..3]; [] x<3 -> (x'=x+1) & (count'=0); endmodule init x=0 | x=1 endinit"
    assert proved_values(write("m.prism", text), 'filter(sum, T=? [F x=3], "init")') == [3 + 2]
    edges = [edge(equals("x", 0), (0.25, {"x": 1, "count": 0}), (0.75, {"x": 2}))]
    count = {"name": "count", "type": whole(0, 0)}
    for scope in (lambda document: document, lambda document: document["automata"][0]):
        path = jani(write, [("x", whole(0, 2), 0)], [{"edges": edges}], equals("x", 1))
        path = changed(write, path, lambda x, scope=scope: scope(x).setdefault("variables", []).append(count))
        assert proved_values(path) == [Fraction(1, 4)]


def test_a_rounded_row_leaves_the_exact_ones_alone(write):
    rare = "[] x=1 -> 1/pow(2,50) : (x'=0) + 1-1/pow(2,50) : (x'=2); endmodule"
    path = write("m.prism", THIRDS.replace("TOP", "3").replace("P", "0.333333").replace("endmodule", rare))
    assert proved_values(path, "filter(state, Pmax=? [X x=0], x=1)") == [Fraction(1, 2**50)]


def test_rounded_commands_that_synchronise(write):
    text = THIRDS.replace("[]", "[go]").replace("TOP", "3").replace("P", repr(1 / 3)) + " module n = m[x=y] endmodule"
    assert proved_values(write("m.prism", text), "Pmax=? [F x=1 & y=1]") == [Fraction(1, 9)]


def test_a_mean_reward_is_taken_by_the_mended_probabilities(write):
    edges = [edge(equals("x", 0), (0.333333, {"x": 1, "r": 0}), (0.666666, {"x": 2, "r": 1}))]
    reward = {"name": "r", "type": "real", "transient": True, "initial-value": 0}
    path = jani(write, [("x", whole(0, 2), 0)], [{"edges": edges}], True)
    path = changed(write, path, lambda document: document["variables"].append(reward))
    properties = ["Rmin=? [F x>0]", 'Pmax=? [F^{rew{"r"}<=0} x>0]']
    assert proved_values(path, properties) == [Fraction(2, 3), Fraction(1, 3)]
    text = f"""dtmc module m x:[0..2]; [paid] x=0 -> {1 / 3} : (x'=1) + {2 / 3} : (x'=2); [] x=0 -> (x'=1); endmodule
    rewards [paid] true : 1; endrewards"""
    assert proved_values(write("m.prism", text), "R=? [F x>0]") == [Fraction(1, 2)]


def test_several_rewards_without_a_name_keep_their_numbers(write):
    text = """dtmc module m x:[0..1]; [] x=0 -> (x'=1); endmodule
    rewards true : 1; endrewards rewards // "a comment"
    true : 2; endrewards rewards "rewards_2" true : 3; endrewards rewards[] true : 4; endrewards"""
    properties = [f"R{{{number}}}=? [F x=1]" for number in (1, 2, 3, 4)]
    assert proved_values(write("m.prism", text), [*properties, "R=? [C<=5]"]) == [1, 2, 3, 4, 5]


def test_a_loaded_model_keeps_the_properties_that_its_file_had(write):
    model = exactssp.load(jani(write, [("x", whole(0, 2), 0)], COIN, equals("x", 1)), cost=1, goal="x>0")
    path = jani(write, [("x", whole(0, 2), 0)], COIN, equals("x", 2))
    assert exactssp.check(model).value == Fraction(1, 4)
    Path(path).unlink()
    assert exactssp.check(model).value == Fraction(1, 4)


def test_a_label_may_not_move_the_initial_states(write):
    def add_label(document):
        document["variables"].append({"name": "init", "type": "bool", "transient": True, "initial-value": False})
        document["automata"][0]["locations"][0]["transient-values"] = [{"ref": "init", "value": equals("x", 1)}]

    with pytest.raises(exactssp.InputError, match="initial states"):
        exactssp.check(changed(write, jani(write, [("x", whole(0, 2), 0)], COIN, equals("x", 1)), add_label))


@pytest.mark.parametrize(("operator", "shift", "value"), [("sgn", 1, 0), ("sgn", 1.5, -1), ("trc", 1.5, 0)])
def test_janis_sign_and_truncation(write, operator, shift, value):
    number = {"op": operator, "exp": {"op": "-", "left": "x", "right": shift}}
    target = {"op": "∧", "left": equals("x", 1), "right": equals(number, value)}
    assert proved_values(jani(write, [("x", whole(0, 2), 0)], COIN, target)) == [Fraction(1, 4)]
