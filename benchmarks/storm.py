"""Run exactssp and Storm's exact mode side by side, and check that their answers are equal.

python -m benchmarks.storm FOLDER [--cap SECONDS] [--only TEXT]

FOLDER holds DRN files and, in or under it, answers.json files that list the queries.
"""

import argparse
import json
import lzma
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.suite import queries

LARGE = 20_000


def run(solver, path, query, cap):
    """The solver's last report, or None if it crashed or gave none in time."""
    task = json.dumps({"path": str(path), "options": query.options, "at": query.at})
    try:
        command = [sys.executable, "-m", "benchmarks.contestant", solver, task]
        output = subprocess.run(command, capture_output=True, timeout=cap, check=False).stdout
    except subprocess.TimeoutExpired as stop:
        output = stop.stdout or b""
    reports = [json.loads(line) for line in output.splitlines() if line.startswith(b'{"load"')]
    return reports[-1] | {"total": reports[-1]["load"] + reports[-1]["solve"]} if reports else None


def plain_copy(path, folder):
    copy = Path(folder, path.name.removesuffix(".xz"))
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


def compare(query, folder, cap):
    path = plain_copy(query.path, folder)
    ours, check, default = (run(solver, path, query, cap) for solver in ("ours", "verify", "storm"))
    if ours is None or check is None:
        raise SystemExit(f"{query.name}: exactssp failed, or took more than {cap} s")
    search = run("storm-search", path, query, min(cap, 2 * default["total"] + 3) if default else cap)
    finished = [report for report in (default, search) if report]
    if any(report["value"] != query.value for report in (ours, *finished)):
        raise SystemExit(f"{query.name}: the answers differ")
    storm = min(finished, key=lambda report: report["total"], default={"total": cap, "solve": cap})
    total, solving = storm["total"] / ours["total"], storm["solve"] / ours["solve"]
    over, memory = ("", f"{storm['megabytes']:.0f}") if finished else (">", "–")
    print(
        f"| {query.name} | {query.states:,} | {ours['total']:.3f} | {over}{storm['total']:.3f} | {over}{total:.1f} "
        f"| {over}{solving:.1f} | {ours['megabytes']:.0f} | {memory} | {check['solve']:.3f} |",
        flush=True,
    )
    return total, solving


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cap", type=float, default=60, help="seconds for each process")
    parser.add_argument("--only", default="", help="run the queries whose name holds this text")
    options, groups = parser.parse_args(), {}
    print("| Query | States | Ours, s | Storm, s | Ratio | Solving alone | Our MB | Storm's MB | `verify`, s |")
    print("|---|" + "--:|" * 8)
    with tempfile.TemporaryDirectory() as folder:
        for query in queries(options.folder):
            if options.only in query.name:
                is_cyclic = query.path.parent.name == "synthetic" or query.name.startswith("herman")
                group = "large cycles" if is_cyclic else "large protocols" if query.states >= LARGE else "the rest"
                groups.setdefault(group, []).append(compare(query, folder, options.cap))
    for group, ratios in groups.items():
        total, solving = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"{group}: geometric mean {total:.1f}, least {min(ratios)[0]:.1f}, solving alone {solving:.1f}")


if __name__ == "__main__":
    main()
