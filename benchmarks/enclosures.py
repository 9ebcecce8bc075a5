"""From a DRN file to proved bounds at 1e-9, beside Storm's sound mode at its 1e-6.

python -m benchmarks.enclosures [FAMILY:STATES ...] [--cap SECONDS] [--seed SEED]
"""

import argparse
import multiprocessing
import resource
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import families

CASES = (
    "grid:20000 grid:90000 grid:1000000 rooms:250000 scattered:20000 scattered:100000 scattered:1000000 "
    "rare_exits:50000 queues:22801 queues:90000 tandem:40000 three_queues:27000 drifting:40000 "
    "scattered_floats:50000"
)
SECONDS_FOR_REPEATS = 4


def ours(path):
    import exactssp

    bounds = exactssp.enclose(exactssp.load(path))
    return float(bounds.lower[0])


def storm(path):
    import stormpy

    [formula] = stormpy.parse_properties('Rmin=? [F "goal"]')
    model = stormpy.build_model_from_drn(str(path))
    return stormpy.model_checking(model, formula, environment=stormpy.environments.sound()).get_value(0)


def contest(solver, path, warm_up):
    """The least CPU seconds of up to three runs, the peak megabytes of the first, and the value."""
    solver(warm_up)
    times, megabytes = [], None
    while len(times) < 3 and sum(times) < SECONDS_FOR_REPEATS:
        began = time.process_time()
        value = solver(path)
        times.append(time.process_time() - began)
        megabytes = megabytes or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return min(times), megabytes, value


def in_own_process(function, *arguments, cap=None):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(cap)
        except multiprocessing.TimeoutError:
            return None


def compare(case, folder, cap, seed):
    name, size = case.split(":")
    family, path, warm_up = getattr(families, name), Path(folder, "model.drn"), Path(folder, "small.drn")
    states = in_own_process(families.write_drn, path, family, int(size), seed)
    families.write_drn(warm_up, family, 6_000)
    seconds, megabytes, value = in_own_process(contest, ours, path, warm_up)
    theirs = in_own_process(contest, storm, path, warm_up, cap=cap)
    their_seconds, their_megabytes, their_value = theirs or (cap, float("nan"), value)
    if abs(their_value - value) > 1e-5 * abs(value):
        raise SystemExit(f"{case}: the answers differ: {value} and {their_value}")
    over, ratio = "" if theirs else ">", their_seconds / seconds
    print(
        f"| {name} | {states:,} | {seconds:.2f} | {over}{their_seconds:.2f} | {over}{ratio:.1f} "
        f"| {megabytes:.0f} | {their_megabytes:.0f} |",
        flush=True,
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES.split())
    parser.add_argument("--cap", type=float, default=200, help="seconds for Storm's process")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Family | States | Ours, s | Storm, s | Ratio | Our MB | Storm's MB |\n|---|" + "--:|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(case, folder, options.cap, options.seed) for case in options.cases]
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


if __name__ == "__main__":
    main()
