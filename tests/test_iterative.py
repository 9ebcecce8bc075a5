"""The iterative solver agrees with numpy's dense one, by each preconditioner, and knows when a chain never stops."""

import random

import numpy as np
import pytest

import exactssp
from exactssp.graph.searches import STOP
from exactssp.linalg import iterative
from exactssp.linalg.iterative import IterativeSolver
from exactssp.solvers import estimates
from exactssp.solvers.guess import likeliest_policy
from exactssp.solvers.problem import Problem
from tests.models import grid, random_model

STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def solver_for(problem):
    return IterativeSolver(problem.probability.index, problem.float_probabilities)


def matrix_of(problem, chain):
    matrix = np.eye(len(chain.begin))
    for state, (begin, end) in enumerate(zip(chain.begin, chain.end, strict=True)):
        for outcome in range(begin, end):
            matrix[state, chain.column[outcome]] -= float(problem.probability[outcome])
    return matrix


def changing_policies(problem, rng, count):
    graph = problem.graph
    policy = likeliest_policy(problem, graph.all_pairs, graph.is_goal)
    for _ in range(count):
        yield policy
        policy = policy.copy()
        for pair in rng.sample(range(len(graph.owner)), 2):
            policy[graph.owner[pair]] = pair if rng.random() < 0.9 else STOP


@pytest.mark.parametrize("uses_passes", [True, False])
def test_a_series_of_chains(monkeypatch, uses_passes):
    monkeypatch.setattr(iterative, "_FAILURES_OF_PASSES", 100 if uses_passes else 0)
    verdicts = set()
    for seed, model in enumerate([grid(7), *(random_model(seed, 30) for seed in range(12))]):
        problem, rng = Problem.of(model), random.Random(seed)
        solver = solver_for(problem)
        for policy in changing_policies(problem, rng, 15):
            chain, constants = problem.chain(policy), np.where(policy == STOP, 0.0, problem.float_costs[policy])
            stops = not chain.components.is_closed.any()
            verdicts.add(stops)
            assert solver.surely_stops(chain) == stops
            values = solver.solve(chain, constants, np.zeros(len(policy)), 1e-10)
            if stops:
                assert values == pytest.approx(np.linalg.solve(matrix_of(problem, chain), constants), abs=1e-6)
            else:
                assert values is None
    assert verdicts == {True, False}


def wandering(side):
    def near(x, y):
        return [(min(max(x + dx, 0), side - 1), min(max(y + dy, 0), side - 1)) for dx, dy in STEPS]

    cells = [(x, y) for x in range(side) for y in range(side)]
    return exactssp.from_rows([(cell, "go", to, "1/4", 1) for cell in cells[1:] for to in near(*cell)], goal=[(0, 0)])


def test_rough_factors_are_smaller_and_finer_ones_follow_a_failure(monkeypatch):
    built, build = [], iterative._rough_factors
    monkeypatch.setattr(iterative, "_rough_factors", lambda *given: built.append(build(*given)) or built[-1])
    monkeypatch.setattr(iterative, "_NEGLIGIBLE_WEIGHTS", (0.2, 2.0**-20))
    for name in ("_STEPS_BY_PASSES", "_STEPS_BY_FACTORS"):
        monkeypatch.setattr(iterative, name, 3)
    monkeypatch.setattr(iterative, "_STEPS_PER_DIGIT", 0)
    problem = Problem.of(wandering(16))
    chain = problem.chain(likeliest_policy(problem, problem.graph.all_pairs, problem.graph.is_goal))
    ones = (~problem.graph.is_goal).astype(float)
    values = solver_for(problem).solve(chain, ones, 0 * ones, 1e-8)
    assert np.abs(matrix_of(problem, chain) @ values - ones).max() < 2e-8
    rough, fine = built
    assert 3 * rough.entry_count < fine.entry_count


def test_where_no_preconditioner_works_the_chain_is_eliminated(monkeypatch):
    monkeypatch.setattr(estimates, "FEWEST_STATES_TO_ITERATE", 0)
    monkeypatch.setattr(iterative, "_stabilized_gradients", lambda *_: (None, 1))
    model = wandering(6)
    bounds, values = exactssp.enclose(model), exactssp.solve(model).values
    assert bounds.width > 0
    assert all(bounds.lower[state] <= value <= bounds.upper[state] for state, value in values.items())
