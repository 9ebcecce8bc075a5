"""Reproduce published values digit for digit, and check every certificate.

python -m benchmarks.published FOLDER
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import exactssp
from benchmarks.suite import Query, queries
from exactssp.core.numbers import to_text


def check(query: Query) -> bool:
    seconds = []

    def timed(work: Callable[[], Any]) -> Any:
        began = perf_counter()
        result = work()
        seconds.append(perf_counter() - began)
        return result

    model = timed(lambda: exactssp.load(query.path, **query.options))
    solution = timed(lambda: exactssp.solve(model))
    verdict = timed(lambda: exactssp.certify(model))
    certificate = solution.certificate
    verification = timed(lambda: exactssp.verify(certificate, model))
    value = max(solution.values.values()) if query.at == "max" else solution.values[query.at]
    is_right = to_text(value) == query.value and verification.proved.get("holds") == verdict.holds
    times = "".join(f"{time:9.3f}" for time in seconds)
    print(
        f"{query.name:32}{len(model.states):>10,}{times}  {verdict.holds!s:6}{'ok' if is_right else 'WRONG'}",
        flush=True,
    )
    return is_right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print(f"{'model':32}{'states':>10}{'load':>9}{'solve':>9}{'certify':>9}{'verify':>9}  holds")
    results = [check(query) for query in queries(parser.parse_args().folder)]
    sys.exit(not all(results))
