"""Storm's process is kept for later models, and nothing that happens to it reaches us or a later model."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import psutil
import pytest

import exactssp
from exactssp.formats import storm_export, storm_process

COUNTER = """dtmc const int n; module m x:[0..n]; [] x<n -> (x'=x+1); endmodule"""
ENDLESS = 10**9


def workers(parent=None):
    children = (x for x in psutil.Process(parent).children() if x.status() != psutil.STATUS_ZOMBIE)
    return [child for child in children if any(word.endswith("storm_export.py") for word in child.cmdline())]


def wait_until(holds):
    for _ in range(3000):
        if found := holds():
            return found
        time.sleep(0.01)
    raise AssertionError("it never came about")


def busy_worker(parent=None):
    return wait_until(lambda: [x for x in workers(parent) if x.cpu_times().user > 0.5])[0]


@pytest.fixture
def counter(write):
    storm_process.end_idle_workers()
    return write("counter.prism", COUNTER)


def steps(path, n):
    return exactssp.check(path, "T=? [F x=n]", constants={"n": n}).value


def test_one_process_serves_many_models_and_prints_nothing(counter, capfd):
    assert steps(counter, 2) == 2
    [first] = workers()
    assert (steps(counter, 3), workers()) == (3, [first])
    with pytest.raises(exactssp.InputError, match="undefined constant"):
        exactssp.load(counter)
    assert (workers(), steps(counter, 4), capfd.readouterr()) == ([], 4, ("", ""))


def test_a_large_model_does_not_keep_its_memory(counter, monkeypatch):
    monkeypatch.setattr(storm_process, "_LARGE_BYTES", 1_000)
    assert (steps(counter, 100), workers()) == (100, [])


def test_a_waiting_process_may_be_killed_and_ignores_ctrl_c(counter):
    steps(counter, 1)
    [first] = workers()
    first.send_signal(signal.SIGINT)
    assert (steps(counter, 2), workers()) == (2, [first])
    first.kill()
    wait_until(lambda: first.status() == psutil.STATUS_ZOMBIE)
    assert steps(counter, 3) == 3


def test_a_crash_is_an_error(counter):
    threading.Thread(target=lambda: busy_worker().kill()).start()
    with pytest.raises(exactssp.InputError, match="it crashed"):
        steps(counter, ENDLESS)
    assert steps(counter, 2) == 2


def test_ctrl_c_ends_the_build(counter):
    threading.Thread(
        target=lambda: busy_worker() and signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    ).start()
    with pytest.raises(KeyboardInterrupt):
        steps(counter, ENDLESS)
    assert (workers(), steps(counter, 2)) == ([], 2)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the signal is ignored, and the build runs to its end")
def test_a_build_does_not_outlive_its_parent(counter):
    command = [sys.executable, "-m", "exactssp", "check", counter, "T=? [F x=n]", "--set", f"n={ENDLESS}"]
    with subprocess.Popen(command) as parent:
        try:
            worker = busy_worker(parent.pid)
        finally:
            parent.kill()
    try:
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    except AssertionError:
        worker.kill()
        raise


def test_nothing_is_built_for_a_parent_that_ended_at_the_very_start(counter, tmp_path):
    lifeline, our_end = os.pipe()
    os.close(our_end)
    request = storm_process.Request(str(counter), False, "n=2", [], False, str(tmp_path))
    command = [sys.executable, "-P", storm_export.__file__, str(lifeline)]
    done = subprocess.run(command, input=json.dumps(request._asdict()), text=True, pass_fds=[lifeline], check=False)
    os.close(lifeline)
    assert (done.returncode, (tmp_path / "model.drn").exists()) == (0, False)


def test_threads_and_forks_do_not_share_a_process(counter):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda n: steps(counter, n), range(1, 10))) == list(range(1, 10))
    kept = workers()
    if (child := os.fork()) == 0:
        try:
            os._exit(int(steps(counter, 7)) + len(workers()))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7 + 1
    assert (steps(counter, 5), set(workers()) <= set(kept), bool(workers())) == (5, True, True)


def test_valuations_of_every_width_and_sign(write):
    text = """dtmc module m
      k : [0..40]; odd : bool; low : [-900..-3] init -3; wide : [-5..4000000000000]; fixed : [7..7]; free : int init 0;
      [] k<40 -> (k'=k+1) & (odd'=!odd) & (low'=low-k) & (wide'=k*100000000000) & (free'=free-1000);
    endmodule"""
    model = pickle.loads(pickle.dumps(exactssp.load(write("m.prism", text), cost=1, goal="k=40")))
    for k in range(1, 41):
        expected = {"k": k, "odd": k % 2 == 1, "low": -3 - k * (k - 1) // 2, "wide": (k - 1) * 10**11}
        expected |= {"fixed": 7, "free": -1000 * k}
        assert model.valuation(k) == expected
        condition = " & ".join(f"{name}={str(value).lower()}" for name, value in expected.items())
        assert exactssp.reach(model, condition).target == (k,)


def test_a_rational_valuation(write):
    text = """{"jani-version": 1, "name": "m", "type": "dtmc", "system": {"elements": [{"automaton": "a"}]},
      "variables": [{"name": "r", "type": "real", "transient": true, "initial-value": 0}],
      "automata": [{"name": "a", "initial-locations": ["here"],
        "locations": [{"name": "here", "transient-values": [{"ref": "r", "value": -0.3}]}, {"name": "there"}],
        "edges": [{"location": "here", "destinations": [{"location": "there"}]}]}]}"""
    answers = exactssp.check(write("m.jani", text), "T=? [F r > -0.3]")
    assert (answers.value, answers.model.valuation(0)) == (1, {"_loc_a": 0, "r": Fraction(-3, 10)})
