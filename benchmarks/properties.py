"""Answer the properties of PRISM and JANI files, compare with published values, and check every certificate.

python -m benchmarks.properties FOLDER [--storm] [--only TEXT]

FOLDER holds the files and an answers.json. With --storm, it times Storm's exact mode as well, in CPU seconds.
"""

import argparse
import json
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import exactssp
from benchmarks import storm_build
from benchmarks.enclosures import in_own_process
from exactssp.analysis.answering import Answerer
from exactssp.core.numbers import to_text
from exactssp.formats.property_files import read_with_properties

SLOW_SECONDS, MEASURING_SECONDS = 0.1, 2.0
OVERHEADS = (
    "a warm call, over Storm's warm build plus our warm solving",
    "the command, over Storm's building process plus our process that solves a ready model",
    "the command, over Storm's building process plus our warm solving",
)
SOLVE_READY_MODEL = """
import os, pickle, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from exactssp.analysis.answering import Answerer
question, queries = pickle.load(open(sys.argv[1], "rb"))
list(map(Answerer(question, None).answer, queries))
os._exit(0)
"""


def confirm(files, constants, values):
    answers, are_right = exactssp.check(*files, constants=constants, names=list(values)), []
    for name, expected in values.items():
        answer = answers[name]
        found = answer.error or (str(answer.value).lower() if answer.has_threshold else to_text(answer.value))
        are_right.append(found == expected and exactssp.verify(answer.certificate, answers.model).accepted)
        print(f"{files[0].name:28}{name:22}{'ok' if are_right[-1] else f'WRONG: {found[:200]}'}", flush=True)
    return all(are_right)


def cpu_seconds():
    """Of this process and its children. Storm's process lives on between calls, so living ones count too."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    living = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + ended.ru_utime + ended.ru_stime + living


def mean_seconds(work):
    """Over enough runs that the coarse clock of a living child does not matter, and after as many to warm up.

    On a small model it takes several runs until compiled code is loaded.
    """
    repeat(work)
    began, runs = cpu_seconds(), repeat(work)
    return (cpu_seconds() - began) / runs


def repeat(work):
    until, runs = time.monotonic() + MEASURING_SECONDS, 0
    while time.monotonic() < until:
        work()
        runs += 1
    return runs


def seconds_of(work, *arguments, **options):
    began = time.process_time()
    work(*arguments, **options)
    return time.process_time() - began


def process_seconds(*arguments):
    return mean_seconds(lambda: subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True))


def ours(files, constants, names, ready):
    """The seconds from source to answers, and those to solve each property alone. `ready` gets the built model."""
    whole = mean_seconds(lambda: exactssp.check(*files, constants=constants, names=names))
    question, properties = read_with_properties(files[0], files[1] if files[1:] else None, constants, strict=False)
    queries = {asked.name: asked.query for asked in properties if asked.name in names}
    ready.write_bytes(pickle.dumps((question, list(queries.values()))))
    return whole, {
        name: statistics.median(seconds_of(Answerer(question, None).answer, query) for _ in range(3))
        for name, query in queries.items()
    }


def storm_building(*case):
    return mean_seconds(lambda: storm_build.build(*case))


def storm_solving(*case):
    import stormpy

    (model, properties), exact = storm_build.build(*case), stormpy.environments.exact()
    return {
        x.get_name(): seconds_of(stormpy.model_checking, model, x, only_initial_states=True, environment=exact)
        for x in properties
    }


def race(files, constants, names, cap):
    """The ratios of solving, where Storm is slow, and those from source to answers, which `OVERHEADS` describes."""
    settings = [f"{name}={str(value).lower()}" for name, value in constants.items()]
    case = (",".join(settings), ",".join(names), *map(str, files))
    with tempfile.TemporaryDirectory() as folder:
        whole, solving = in_own_process(ours, files, constants, names, ready := Path(folder, "ready"))
        solving_process = process_seconds("-c", SOLVE_READY_MODEL, ready)
    options = [*(f"--set={setting}" for setting in settings), *(f"--name={name}" for name in names)]
    command = process_seconds("-m", "exactssp", "check", *files, *options)
    building, building_process = (
        in_own_process(storm_building, *case),
        process_seconds("-P", storm_build.__file__, *case),
    )
    overheads = (
        whole / (building + sum(solving.values())),
        command / (building_process + solving_process),
        command / (building_process + sum(solving.values())),
    )
    print(f"| {files[0].name} | a call | {whole:.3f} | build {building:.3f} | {overheads[0]:.2f} of build + ours |")
    print(f"| | a process | {command:.3f} | build {building_process:.3f} | {overheads[1]:.2f} of build + ours |")
    theirs = in_own_process(storm_solving, *case, cap=cap) or {}
    for name, seconds in solving.items():
        other = f"{theirs[name]:.3f} | {theirs[name] / seconds:.1f}" if theirs else f"not finished in {cap} s |"
        print(f"| | {name} | {seconds:.3f} | {other} |", flush=True)
    return [seconds / solving[name] for name, seconds in theirs.items() if seconds >= SLOW_SECONDS], overheads


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--storm", action="store_true")
    parser.add_argument("--only", default="", help="take the models whose name holds this text")
    parser.add_argument("--cap", type=float, default=120, help="seconds for Storm's process")
    options = parser.parse_args()
    rows = json.loads((options.folder / "answers.json").read_text(encoding="utf-8"))
    cases = [
        ([options.folder / name for name in row["files"]], row["constants"], row["values"])
        for row in rows
        if options.only in row["files"][0]
    ]
    if not options.storm:
        outcomes = [confirm(*case) for case in cases]
        sys.exit(not all(outcomes))
    results = [race(files, constants, list(values), options.cap) for files, constants, values in cases]
    ratios = [ratio for slow, _ in results for ratio in slow]
    if ratios:
        print(
            f"solving alone, where Storm needs {SLOW_SECONDS} s: geometric mean {statistics.geometric_mean(ratios):.1f}"
        )
    for words, column in zip(OVERHEADS, zip(*(overheads for _, overheads in results), strict=True), strict=True):
        print(f"{words}: geometric mean {statistics.geometric_mean(column):.2f}, at most {max(column):.2f}")


if __name__ == "__main__":
    main()
