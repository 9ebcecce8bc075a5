"""Each form in which people hold a model gives what the plain rows give, and results come out as tables."""

import io
import math
from collections import namedtuple
from dataclasses import make_dataclass
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import exactssp

ROWS = [(0, 0, 0, 0.25, 1), (0, 0, 1, 0.75, 1), (0, 1, 2, 1, 9), (1, 0, 2, 0.5, 2), (1, 0, 0, 0.5, 2)]
VALUES = dict(exactssp.solve(exactssp.from_rows(ROWS, goal=2)).values)
WEATHER = [[0.5, 0.25, 0.25], [0.5, 0, 0.5], [0, 0, 1]]
DAYS, STEPS = ["sunny", "cloudy", "goal"], [Fraction(10, 3), Fraction(8, 3), 0]


def values_of(model, **options):
    return dict(exactssp.solve(model, **options).values)


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("state action next probability cost", None),
        ("State Action Next_State Prob Cost", None),
        ("idstatefrom idaction idstateto probability cost", None),
        ("s a to p cost", None),
        (
            "here move there chance toll",
            {"state": "here", "action": "move", "next": "there", "probability": "chance", "cost": "toll"},
        ),
        ("next action state probability cost", {"state": "next", "next": "state"}),
    ],
)
def test_frames_records_and_files(headings, columns, write):
    frame = pd.DataFrame(ROWS, columns=(names := headings.split()))
    forms = [
        frame,
        frame.astype(float),
        frame[names[::-1]],
        frame.to_dict("records"),
        frame.to_dict("list"),
        frame.to_records(index=False),
    ]
    forms.append(pl.DataFrame(frame.to_dict("list")))
    forms.append(make_dataclass("Row", names)(*row) for row in ROWS)
    forms += [] if columns else [[namedtuple("Row", names[::-1])(*row[::-1]) for row in ROWS]]
    assert all(values_of(exactssp.from_rows(form, goal=2, columns=columns)) == VALUES for form in forms)
    model = exactssp.load(write("m.csv", frame.to_csv(index=False).replace(",", " ,")), goal=2, columns=columns)
    assert values_of(model) == {str(state): value for state, value in VALUES.items()}


def test_published_forms(write, run):
    craam = write(
        "c.csv", "idstatefrom,idaction,idstateto,probability,reward\n0 ,0 ,0 ,1 ,1\n0,1,1,0.5,0\n0,1,0,0.5,0\n1,0,1,1,4"
    )
    assert [values_of(exactssp.load(craam), discount="1/2")[state] for state in "01"] == [Fraction(8, 3), 8]
    assert "no state is a goal" in run("solve", craam)[2]
    assert values_of(exactssp.load(Path(__file__).with_name("faults") / "seven-digits.csv"))["a"] == 2
    odd = write("o.csv", "a,b,w,cost\nx,x,3,1\nx,goal,1,1")
    assert (
        run("solve", odd, "--columns", "state=a,next=b", "--columns", "probability=w", "--normalize", "--state", "x")[1]
        == "x: 4\n"
    )


def test_chains(write):
    square = pd.DataFrame(WEATHER, DAYS, DAYS)
    long = square.stack().rename_axis(["from", "to"]).reset_index(name="prob")
    texts = [
        square.to_csv(),
        square.to_csv(index_label="from"),
        square.to_csv(sep=";", decimal=","),
        long.to_csv(index=False),
    ]
    texts.append(square[DAYS[::-1]][:2].replace(0, None).to_csv())
    models = [exactssp.from_rows(form) for form in (square, square.reset_index(), long)]
    models += [exactssp.load(write(f"{k}.csv", text)) for k, text in enumerate(texts)]
    assert all(values_of(model) == dict(zip(DAYS, STEPS, strict=True)) for model in models)
    assert all("each step costs 1" in model.origin.notes[0] for model in models)
    assert list(values_of(exactssp.from_arrays(WEATHER)).values()) == STEPS
    for costs in ([2, 2, 0], [[2, 2, 2], [2, 2, 2], [0, 0, 0]]):
        assert list(values_of(exactssp.from_arrays(np.array(WEATHER), costs, maximize=False)).values()) == [
            2 * x for x in STEPS
        ]


def test_counts_become_probabilities_on_request(write):
    counts = pd.DataFrame(np.multiply(WEATHER, [[40], [6], [1]]).astype(int), DAYS, DAYS)
    for read in (
        lambda **x: exactssp.from_rows(counts, **x),
        lambda **x: exactssp.load(write("m.csv", counts.to_csv()), **x),
    ):
        with pytest.raises(exactssp.InputError, match=r"sum to 40, not 1.*normalize"):
            read()
        assert list(values_of(read(normalize=True)).values()) == STEPS
    assert list(values_of(exactssp.from_arrays(counts.to_numpy(), normalize=True)).values()) == STEPS
    thirds = [("a", "go", to, 0.33, 1) for to in ("a", "a", "goal")]
    assert values_of(exactssp.from_rows(thirds, normalize=True))["a"] == 3


def test_large_counts_are_not_dates_or_decimals(write):
    text = "from,to,count\na,a,{}\na,goal,15000"
    assert values_of(exactssp.load(write("m.csv", text.format(45000)), normalize=True))["a"] == 4
    with pytest.raises(exactssp.InputError, match="ambiguous"):
        exactssp.load(write("m.csv", text.format('"45,000"')), normalize=True)
    with pytest.raises(exactssp.InputError, match="typo"):
        exactssp.load(write("m.csv", text.format("3\nA,goal,2")), normalize=True)


def test_normalizing_never_merges_actions_in_silence():
    frame = pd.DataFrame(ROWS, columns=["state", "move", "next", "probability", "cost"])
    with pytest.raises(exactssp.InputError, match="whether it is 'move'"):
        exactssp.from_rows(frame, goal=2, normalize=True)
    assert exactssp.from_rows(frame, goal=2, normalize=True, columns={"action": None}).pair_count == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "state,action,next,probability,cost\na,go,goal,1,1\nTotal,,,1,1",
            "line 3: 'Total' looks like a row of totals",
        ),
        (",a,goal\na,1,3\nTotal,1,3", "line 3: 'Total' looks like a row"),
        (",a,goal,All\na,1,3,4", "'All' looks like a column"),
        ("from,source,to,p\na,a,goal,1", "any of 'from', 'source' may be the state"),
        ("here,there,p\na,goal,1", "missing: 'state', 'next'. The columns option"),
    ],
)
def test_bad_tables(text, words, write):
    with pytest.raises(exactssp.InputError, match=words):
        exactssp.load(write("m.csv", text))
    with pytest.raises(exactssp.InputError, match=r"totals|may be the state|no column is the state"):
        exactssp.from_rows(pd.read_csv(io.StringIO(text)))


def test_arrays_of_every_layout():
    transitions, costs = np.zeros((3, 2, 3)), np.zeros((3, 2, 3))
    for state, action, to, chance, cost in ROWS:
        transitions[state, action, to], costs[state, action, to] = chance, cost
    for axes in ((0, 1, 2), (1, 0, 2), (0, 2, 1)):
        for rewards in (costs.transpose(axes), costs.max(2)):
            model = exactssp.from_arrays(transitions.transpose(axes), rewards, maximize=False)
            assert (values_of(model), model.actions(1)) == (VALUES, (0,))


def test_graphs_with_dead_ends_and_without_weights():
    model = exactssp.from_networkx(nx.DiGraph([("a", "b"), ("b", "c"), ("a", "pit")]), goal="c")
    assert (values_of(model), len(model.origin.notes)) == ({"a": 2, "b": 1, "c": 0, "pit": math.inf}, 2)
    assert values_of(model.retarget(goal="pit"))["a"] == 1
    with pytest.raises(exactssp.InputError, match="choose among 'length'"):
        exactssp.from_networkx(nx.DiGraph([("a", "b", {"length": 3})]), goal="b")


def test_a_sweep_of_discounts_runs_from_0_to_1():
    model = exactssp.from_rows(ROWS, goal=2)
    solutions = [exactssp.solve(model, discount=discount) for discount in np.linspace(0, 1, 5)]
    assert (dict(solutions[0].values), dict(solutions[-1].values)) == ({0: 1, 1: 2, 2: 0}, VALUES)
    assert solutions[0].q_values[0, 1] == round(exactssp.enclose(model, discount=0, policy=[1, 0]).lower[0]) == 9
    assert all(exactssp.verify(solution.certificate, model).accepted for solution in solutions)


def test_arrays_wherever_a_mapping_goes():
    model = exactssp.from_rows(ROWS, goal=2)
    assert values_of(model, policy=np.array([1, 0])) == values_of(model, policy={0: 1})
    by_array, by_name = (exactssp.vsi(model, "1/2", "1/10", v0=v0) for v0 in (np.array([3.5, 1, 0]), {0: 3.5, 1: 1}))
    assert by_array.history == by_name.history
    starts = ([[1, 2], [3, math.nan]], np.array([1.0, 2, 3]), {(0, 0): 1, (0, 1): 2, (1, 0): 3})
    assert len({tuple(exactssp.replay(model, steps=9, q0=q0).q_values.values()) for q0 in starts}) == 1


def test_results_as_arrays_and_frames():
    solution = exactssp.solve(exactssp.from_rows(ROWS, goal=2))
    assert (solution.to_numpy().dtype, solution.to_numpy(exact=True).tolist()) == (float, list(VALUES.values()))
    assert solution.to_pandas(exact=True).to_dict() == {"value": VALUES, "action": {0: 0, 1: 0, 2: None}}
    assert solution.q_values.to_pandas()["q"].unstack().loc[0, 1] == 9
    assert solution.policy.to_pandas()["action"].to_dict() == dict(solution.policy)
    assert solution.values.to_pandas()["value"].dtype == float
    bounds = exactssp.enclose(solution.model, "1e-40").to_pandas()
    assert all(
        Fraction(bounds.lower[state]) <= value <= Fraction(bounds.upper[state]) for state, value in VALUES.items()
    )


def test_names_stay_text_in_latex():
    model = exactssp.from_rows([(r"\input{x}_%", "[a]&$", "goal", 1, "-1/3"), ("t", "b", "t", 1, 1)])
    lines = exactssp.solve(model).to_latex().splitlines()
    assert lines[3] == r"\textbackslash{}input\{x\}\_\% & $-\frac{1}{3}$ & {[}a{]}\&\$ \\"
    assert lines[4] == r"t & $\infty$ & b \\"
    assert r"$\approx -0.333333$" in exactssp.solve(model).q_values.to_latex(exact=False)


def test_the_policy_in_a_table_reads_back(run, write, tmp_path):
    model = write("m.csv", "state,action,next,probability,cost\n=a,-1,goal,1,1/3\n=a,+2,goal,1,2")
    status, output, _ = run("solve", model, "--csv")
    assert (status, output.splitlines()[0]) == (0, "state,value,action,exact value")
    assert output.splitlines()[1].startswith("'=a,0.3333333333333333,")
    for command in (["solve"], ["enclose"], ["reach"]):
        assert run(*command, model, "--csv", tmp_path / "t.csv")[0] == 0
        assert run("solve", model, "--policy", tmp_path / "t.csv", "--state", "=a")[1] == "=a: 1/3\n"
    assert "loss" in run("assess", model, tmp_path / "t.csv", "--csv")[1]
    assert "1/3" in run("check", model, 'filter(max, Rmin=? [F "goal"])', "--csv")[1]
    assert "also an input" in run("solve", model, "--csv", model)[2]
