"""Every kernel of the package gives the same, right results interpreted and compiled.

For a new kernel, add a `@workload`: a function that reaches it with a small input and asserts the answer.
"""

import copy
import importlib
import pkgutil
import random
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

import exactssp
from exactssp.core import kernel as kernel_module
from exactssp.core.arrays import Floats
from exactssp.core.kernel import Kernel, Unsigned, kernel
from exactssp.linalg import digits_by_inverse, iterative
from exactssp.linalg.float_sums import totals_by_sweeps
from exactssp.solvers import estimates
from exactssp.solvers.problem import Problem
from tests.models import grid, random_model
from tests.test_answers import check_against_enumeration
from tests.test_lifting import check_by_substitution, random_equations
from tests.test_long_runs import check_run_on_arrays
from tests.test_many_numbers import check_bounds_without_exact_numbers

WORKLOADS = []


def workload(function):
    """Register a function of a temporary folder."""
    WORKLOADS.append(function)
    return function


@workload
def small_models(folder):
    for seed in range(2000, 2010):
        check_against_enumeration(random_model(seed, 5))


@workload
def medium_models(folder):
    for seed in range(4):
        solution = exactssp.solve(random_model(seed, 120, costs=(-1, 0, 2, 3, 5, 7, 9, 9)))
        assert exactssp.verify(solution.certificate).accepted


@workload
def one_large_component(folder):
    model = grid(7, lambda x, y: 1 + (x * y) % 3)
    assert exactssp.verify(exactssp.solve(model).certificate, model).accepted


@workload
def long_rows_to_eliminate(folder):
    rng = random.Random(0)
    rows = [(k, "a", to, "1/8", 1 + k % 5) for k in range(60) for to in [*rng.sample(range(60), 7), "goal"]]
    assert exactssp.verify(exactssp.solve(exactssp.from_rows(rows)).certificate).accepted


@workload
def lifting_with_long_weights_and_with_long_rows(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digits_by_inverse, "suits", lambda _: False)
        for size, length, bits in ((9, 4, 130), (60, 40, 2)):
            check_by_substitution(*random_equations(random.Random(0), size, length, bits, 70))


@workload
def an_enclosure_by_iteration(folder):
    model = grid(6, lambda x, y: 1 + (x * y) % 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimates, "FEWEST_STATES_TO_ITERATE", 0)
        assert exactssp.verify(exactssp.enclose(model).certificate, model).accepted
        patch.setattr(iterative, "_FAILURES_OF_PASSES", 0)
        assert exactssp.verify(exactssp.enclose(model, "1/100").certificate, model).accepted


@workload
def many_floats(folder):
    check_bounds_without_exact_numbers(folder, repr, size=40)


@workload
def a_bound_on_the_steps(folder):
    walk = exactssp.from_rows([(k, "step", k + d, "1/2", 1) for k in (1, 2, 3) for d in (-1, 1)], goal=[0, 4])
    assert exactssp.check(walk, 'filter(state, P=? [F[3,4] "4"], "2")').value == Fraction(3, 8)


@workload
def a_margin_set_by_a_cycle(folder):
    result = exactssp.margin(grid(4, lambda x, y: Fraction(random.Random(100 * x + y).randint(1, 90), 1000)))
    assert result.lower < result.upper < result.delta0
    assert exactssp.verify(result.certificate).accepted


@workload
def sweeps_along_a_chain(folder):
    model = exactssp.from_rows([(k, "a", to, "1/2", 1) for k in range(1, 9) for to in (k, k - 1)], goal=0)
    problem, policy = Problem.of(model), np.where(model.is_goal, -1, model.pair_start[:-1])
    moving, ones = np.flatnonzero(~model.is_goal).astype(np.int32), np.ones(len(policy))
    totals = totals_by_sweeps(problem.chain(policy), np.full(16, 0.5), 3 * ones, ones, moving, 1e-6)
    assert totals.cost == pytest.approx([6 * state for state in model.states], rel=1e-6)


@workload
def a_drn_file(folder):
    text = """\
        @type: MDP
        @parameters

        @reward_models
        steps
        @nr_states
        2
        @model
        state 0 [1] init
        //[x=0]
            action go [0]
                0 : 3/4
                1 : 1/4
            action go [5]
                1 : 1
        state 1 [0] goal
        //[x=1]
            action stay [0]
                1 : 1
        """
    (folder / "model.drn").write_text(textwrap.dedent(text))
    model = exactssp.load(folder / "model.drn", goal="goal")
    assert list(exactssp.solve(model).q_values.values()) == [4, 6]


@workload
def a_long_run(folder):
    check_run_on_arrays(0)
    for schedule in ("random", "episodic", "synchronous"):
        run = exactssp.replay(exactssp.example("machine"), steps=99, schedule=schedule, delay=3, stepsize="n^-0.6")
        assert not run.is_violated


def all_kernels():
    names = [module.name for module in pkgutil.walk_packages(exactssp.__path__, "exactssp.")]
    modules = [importlib.import_module(name) for name in names if name != "exactssp.__main__"]
    return {item for module in modules for item in vars(module).values() if isinstance(item, Kernel)}


def run_both_ways(function, arguments):
    """Run a kernel interpreted and compiled, and require the same results and the same changes to its arguments."""
    copies = copy.deepcopy(arguments)
    expected, found = function._run_interpreted(copies), function._run_compiled(arguments)
    np.testing.assert_equal((found, arguments), (expected, copies), err_msg=function.__name__)
    return found


def test_every_kernel_agrees_interpreted_and_compiled(monkeypatch, tmp_path):
    compared = set()

    def call(function, *arguments):
        if any(array.dtype.hasobject for array in kernel_module._arrays_in(arguments)):
            return function._run_interpreted(arguments)
        compared.add(function)
        return run_both_ways(function, arguments)

    monkeypatch.setattr(Kernel, "__call__", call)
    for run in WORKLOADS:
        run(tmp_path)
    missed = sorted(f"{function.__module__}.{function.__name__}" for function in all_kernels() - compared)
    assert not missed, "no workload runs these kernels; add one above"
    assert compared <= all_kernels(), "a kernel must stand at the top level of a module"


def test_kernels_have_distinct_names():
    names = [function.__name__ for function in all_kernels()]
    assert len(names) == len(set(names)) > 0


@kernel(writes=("result",))
def _doubled(numbers, result):
    result[0] = numbers[0] + numbers[0]  # compiled code adds in 64 bits


def test_a_difference_between_the_two_ways_is_noticed():
    with pytest.raises(AssertionError, match="_doubled"):
        run_both_ways(_doubled, (np.array([100], np.int8), np.zeros(1, np.int64)))


class Lookup(NamedTuple):
    positions: Unsigned
    table: Floats


@kernel()
def _overwrite(lookup: Lookup):
    lookup.table[0] = 0


@kernel()
def _positions(lookup: Lookup):
    return lookup.positions.copy()


def test_the_fields_of_a_tuple_are_read_only_and_unsigned_as_declared():
    lookup = Lookup(np.arange(2, dtype=np.int32), np.ones(2))
    with pytest.raises(ValueError, match="read-only"):
        _overwrite(lookup)
    assert _positions._run_compiled([lookup]).dtype == np.uint32
    assert lookup.table.flags.writeable


def test_machine_code_is_never_given_another_type_or_layout():
    for positions in (np.arange(6, dtype=np.int32), np.arange(6, dtype=np.int32)[::2], np.arange(6, dtype=np.float32)):
        assert _positions._run_compiled([Lookup(positions, np.ones(2))]).tolist() == positions.tolist()


def test_machine_code_never_writes_to_a_read_only_array():
    numbers, result = np.array([100], np.int8), np.zeros(1, np.int64)
    _doubled._run_compiled([numbers, result])
    result.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        _doubled(numbers, result)


def test_the_cache_serves_a_second_run_and_survives_changes_to_a_tuple(tmp_path):
    (tmp_path / "program.py").write_text(
        textwrap.dedent("""
            import sys
            import numpy as np
            from exactssp.core.kernel import kernel
            from layout import Pair

            @kernel()
            def difference(pair: Pair):
                return pair.left[0] - pair.right[0]

            result = difference._run_compiled([Pair(left=np.full(9, 5), right=np.full(9, 3))])
            print(result, int("numba.np.arraymath" not in sys.modules))  # which the compiler needs
        """)
    )

    def run(name, fields):
        body = "; ".join(f"{field}: object" for field in fields)
        (tmp_path / "layout.py").write_text(f"import typing\nclass {name}(typing.NamedTuple): {body}\nPair = {name}\n")
        command = [sys.executable, "-B", str(tmp_path / "program.py")]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert run("Old", ["left", "right"]) == ["2", "0"]
    assert run("Old", ["left", "right"]) == ["2", "1"]
    assert run("Old", ["right", "left"]) == ["2", "0"]
    assert run("New", ["right", "left"]) == ["2", "0"]


def test_the_cache_notices_a_change_to_a_helper_in_another_file(tmp_path):
    start = "import numpy as np\nfrom exactssp.core.kernel import helper, kernel\n"
    program = "@kernel()\ndef first(x): return changed(x[0])\nprint(first._run_compiled([np.arange(1)]))"
    (tmp_path / "program.py").write_text(f"{start}from borrowed import changed\n{program}")
    for step in "12":
        (tmp_path / "borrowed.py").write_text(f"{start}@helper\ndef changed(x): return x + {step}")
        command = [sys.executable, "-B", str(tmp_path / "program.py")]
        assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == [step]


@kernel(writes=("flags",))
def _wait_for_release(flags):
    """Set the first flag, and go on until the second is set."""
    flags[0] = 1
    while flags.copy()[1] == 0:  # the copy keeps the compiler from reading the flag only once
        pass
    return flags.copy(), flags.copy()


def interrupted_in_compiled_code():
    """Call a kernel, and press Ctrl-C while it runs."""
    flags = np.array([0, 1])
    _wait_for_release._run_compiled([flags])
    flags[:] = 0

    def press():
        while not flags[0]:
            pass
        signal.raise_signal(signal.SIGINT)
        flags[1] = 1

    thread = threading.Thread(target=press)
    thread.start()
    try:
        return _wait_for_release(flags)
    finally:
        thread.join()


@pytest.fixture
def ctrl_c_handler():
    """Python's usual handler, which a test run in the background lacks."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield signal.default_int_handler
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_in_compiled_code_is_a_keyboard_interrupt(ctrl_c_handler):
    with pytest.raises(KeyboardInterrupt):
        interrupted_in_compiled_code()
    assert signal.getsignal(signal.SIGINT) is ctrl_c_handler


def test_ctrl_c_in_compiled_code_reaches_the_users_own_handler(ctrl_c_handler):
    received = []
    signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    assert interrupted_in_compiled_code()[0].tolist() == [1, 1]
    assert received == [signal.SIGINT]


def test_kernels_run_compiled_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(_positions._run_compiled, [Lookup(np.arange(2, dtype=np.int32), np.ones(2))])
    assert found.result().tolist() == [0, 1]
