"""When kernels are interpreted, loaded and compiled. The clock is a counter that the kernel advances."""

import itertools
import os
import subprocess
import sys
import time

import numpy as np
import pytest

import exactssp
from exactssp.core import compile_policy, machine_code
from exactssp.core.compile_policy import COMPILE_SECONDS, LARGE_STATES, LOAD_SECONDS, Account
from exactssp.core.kernel import Kernel, checkpoint

TICK = 1 / 64
"""How long an interpreted step takes."""


class Machine:
    """Stands in for the clock, numba and its cache, and lists what was asked of them."""

    def __init__(self, monkeypatch):
        self.now, self.tallied, self.is_cached, self.events, self._patch = 0.0, 0.0, False, [], monkeypatch
        monkeypatch.setattr(time, "thread_time", lambda: self.now)
        monkeypatch.setattr(machine_code, "MachineCode", lambda *_: self)

    def new_process(self):
        """A kernel that counts its steps in `counts[0]`, and says how it ran."""
        self.events.clear()
        self._patch.setattr(Account, "seconds_of_all", 0.0)
        for flag in ("is_numba_started", "has_seen_large_model", "always_compiles"):
            self._patch.setattr(Account, flag, False)

        def count(counts, steps):
            for _ in range(steps):
                checkpoint()
                self.now += TICK
                counts[0] += 1
            return "interpreted"

        return Kernel(count, ("counts",))

    def run(self, counts, steps):
        counts[0] += steps
        return "compiled"

    def load(self):
        self.events.append("load")
        return self.run if self.is_cached else None

    def compile(self):
        self.events.append("compile")
        self.is_cached = True
        return self.run

    def add_to_tally(self, seconds):
        self.tallied += seconds

    def tally(self):
        return self.tallied


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


def zeros(size=8):
    return np.zeros(size // 8, np.int64)


def test_short_work_never_starts_numba(machine):
    machine.is_cached = True
    assert machine.new_process()(zeros(), 2) == "interpreted"
    assert machine.events == []


def test_cached_code_is_loaded_once_interpreting_has_cost_as_much(machine):
    machine.is_cached, count = True, machine.new_process()
    while count(zeros(), 1) == "interpreted":
        assert machine.now < LOAD_SECONDS + TICK
    assert machine.now >= LOAD_SECONDS
    assert machine.events == ["load"]


def test_loading_does_not_lead_to_compiling(machine):
    count = machine.new_process()
    assert {count(zeros(100_000), 1) for _ in range(100)} == {"interpreted"}
    assert machine.events == ["load"]


def test_a_long_call_is_given_up_and_leaves_no_trace(machine):
    counts = zeros()
    assert machine.new_process()(counts, 10**9) == "compiled"
    assert counts[0] == 10**9
    assert COMPILE_SECONDS <= machine.now <= COMPILE_SECONDS + 2 * TICK


def test_a_call_that_is_sure_to_be_long_is_compiled_at_once(machine):
    assert machine.new_process()(zeros(4_000_000), 1) == "compiled"
    assert machine.now == 0


def test_runs_add_up_until_one_compiles(machine):
    steps = round(0.4 * COMPILE_SECONDS / TICK)
    assert [machine.new_process()(zeros(), steps) for _ in range(4)] == 2 * ["interpreted"] + 2 * ["compiled"]
    assert machine.events == ["load"]


def test_a_stand_in_counts_towards_compiling(machine):
    count, answers = machine.new_process(), []
    for _ in range(5):
        with count.unless_interpreted([zeros(), 1], 8) as is_compiled:
            machine.now += 0.4 * COMPILE_SECONDS
        answers.append(is_compiled)
    assert answers == [False, False, False, True, True]
    assert machine.events == ["load", "compile"]


def test_a_small_model_does_not_pay_for_other_runs(machine):
    machine.tallied, count = 100 * COMPILE_SECONDS, machine.new_process()
    Account.is_numba_started = Account.has_seen_large_model = True
    assert count(zeros(), 1) == "interpreted"


def test_a_large_model_does_not_wait(machine):
    count = machine.new_process()
    compile_policy.expect_model(LARGE_STATES - 1)
    assert count(zeros(8_000), 1) == "interpreted"
    compile_policy.expect_model(LARGE_STATES)
    assert count(zeros(8_000), 1) == "compiled"


def test_the_tally_is_shared_and_kept_apart_by_types():
    def tallied(numbers):
        return numbers[0]

    first, second, other = (machine_code.MachineCode(tallied, [], [np.zeros(1, kind)]) for kind in "ddq")
    before, other_before = first.tally(), other.tally()
    first.add_to_tally(0.5)
    second.add_to_tally(0.25)
    assert first.tally() == pytest.approx(before + 0.75)
    assert other.tally() == other_before


def compiled_files(folder, model, commands, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "EXACTSSP_COMPILE": ""} | environment
    for command in commands:
        subprocess.run(
            [sys.executable, "-m", "exactssp", command, model], env=environment, capture_output=True, check=True
        )
    return list(folder.rglob("*.nbc"))


def test_first_runs_on_a_small_model_compile_nothing_unless_asked(tmp_path):
    steps = itertools.product(range(1, 150), (-1, 1))
    rows = [(state, "walk", (state + step) % 150, "1/2", 1) for state, step in steps]
    exactssp.save(exactssp.from_rows(rows, goal=0), path := tmp_path / "ring.json")
    assert not compiled_files(tmp_path, path, ["certify", "solve", "enclose", "margin"])
    assert compiled_files(tmp_path, path, ["certify"], EXACTSSP_COMPILE="always")
