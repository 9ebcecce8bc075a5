"""Has Storm build PRISM and JANI models and write them to files. `storm_process.py` runs it as a process of its own.

Each line of input is a `Request` as JSON. The answer is an empty line, or else the process ends with a message. The
request's folder gets model.drn with the exact numbers, model.umb with the valuations, and facts.json with the names.
If some variables are seen to have just one value, it gets only narrow.json with those, and nothing is built.
"""

import fcntl
import importlib
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

StormObject: TypeAlias = Any


def serve(lifeline: int) -> None:
    """Answer requests until there are no more. `lifeline` is a pipe that closes when our parent ends."""
    answers = os.dup(sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Storm prints its warnings there
    _end_with(lifeline)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    importlib.import_module("stormpy")  # while our parent prepares its first request
    for line in sys.stdin:
        with _ended_by_ctrl_c():
            model = _export(**json.loads(line))
        os.write(answers, b"\n")
        del model  # freeing it takes a while, for which nobody need wait


def _end_with(lifeline: int) -> None:
    """The closing of the pipe becomes a signal, which ends even a running build, whatever our parent did with it."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO])
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        sys.exit()  # it closed while we were starting, and a request may be waiting


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Python's own handler would wait for Storm to return."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGINT, before)


def _export(
    source: str, is_jani: bool, constants: str, properties: list[str], allows_any_sum: bool, folder: str
) -> StormObject:
    import stormpy

    if is_jani:
        program, parsed = stormpy.parse_jani_model(source, property_filter=properties)
    else:
        program, parsed = stormpy.parse_prism_program(source, simplify=False), []
    program = stormpy.instantiate_constants(program, constants)[0]
    if not (is_jani and _has_open_range(source)) and (narrow := _only_values(program, is_jani)):
        Path(folder, "narrow.json").write_text(json.dumps(narrow), encoding="utf-8")
        return None
    model = _build(program, allows_any_sum)
    if model.model_type.name not in ("DTMC", "MDP"):
        sys.exit(f"its type must be MDP or DTMC, not {model.model_type.name}")
    rewards = model.reward_models
    _write_numbers(model, list(rewards.values()), Path(folder, "model.drn"))
    _write_valuations(model, Path(folder, "model.umb"))
    renamed = {entry.get_raw_formula().reward_name: entry.get_name() for entry in parsed}
    variables = sorted(model.state_valuations.get_all_variables(), key=lambda variable: variable.index)
    facts = {
        "labels": sorted(model.labeling.get_labels()),
        "variables": [variable.name for variable in variables],
        "rewards": {renamed.get(name, name): str(number) for number, name in enumerate(rewards)},
    }
    Path(folder, "facts.json").write_text(json.dumps(facts), encoding="utf-8")
    return model


def _has_open_range(source: str) -> bool:
    """Whether a JANI type may lack a bound. stormpy cannot tell, and crashes if that bound is read."""
    text = Path(source).read_bytes()
    return len({text.count(word) for word in (b'"bounded"', b'"lower-bound"', b'"upper-bound"')}) > 1


def _only_values(program: StormObject, is_jani: bool) -> dict[str, int]:
    """The variables whose range has one value. Nothing if that cannot be told for all, or if a range is empty."""

    def is_plain(ranges: dict[str, list[StormObject]]) -> bool:
        return all(end.is_literal() for ends in ranges.values() for end in ends)

    ranges_of = _jani_ranges if is_jani else _prism_ranges
    try:
        ranges = ranges_of(program)
        ranges = ranges if is_plain(ranges) else ranges_of(program.substitute_constants())
        if any(end.contains_variables() for ends in ranges.values() for end in ends):
            return {}
        numbers = {name: [end.evaluate_as_int() for end in ends] for name, ends in ranges.items()}
    except RuntimeError:  # a fault of the model shows again as it is built
        return {}
    if any(lower > upper for lower, upper in numbers.values()):
        return {}
    return {name: lower for name, (lower, upper) in numbers.items() if lower == upper}


def _prism_ranges(program: StormObject) -> dict[str, list[StormObject]]:
    local = (variable for module in program.modules for variable in module.integer_variables)
    bounded = (variable for variable in (*program.global_integer_variables, *local) if ": [" in str(variable))
    return {x.name: [x.lower_bound_expression, x.upper_bound_expression] for x in bounded}


def _jani_ranges(program: StormObject) -> dict[str, list[StormObject]]:
    variables = [*program.global_variables, *(x for automaton in program.automata for x in automaton.variables)]
    if any(variable.type.is_array_type for variable in variables):
        return {}
    bounded = (variable for variable in variables if variable.type.is_bounded_type)
    return {x.expression_variable.name: [x.type.lower_bound, x.type.upper_bound] for x in bounded}


def _build(program: StormObject, allows_any_sum: bool) -> StormObject:
    import stormpy

    options = stormpy.BuilderOptions()
    options.set_build_all_labels()
    options.set_build_all_reward_models()
    options.set_build_state_valuations()
    options.set_build_choice_labels(True)
    # Without one of these two, an update beyond a variable's range wraps around in silence.
    options.set_exploration_checks(not allows_any_sum)
    options.set_add_out_of_bounds_state(allows_any_sum)
    options.set_add_overlapping_guards_label(program.model_type.name.upper() == "DTMC")
    return stormpy.build_model[stormpy.Rational](program, options=options)


def _write_numbers(model: StormObject, rewards: list[StormObject], path: Path) -> None:
    """Without valuations, which take longer to print than to build. Rewards go by number, as DRN lacks quoting."""
    import stormpy

    numbered = {str(number): reward for number, reward in enumerate(rewards)}
    parts = stormpy.models.SparseModelComponents[stormpy.Rational](model.transition_matrix, model.labeling, numbered)
    parts.choice_labeling = model.choice_labeling if model.has_choice_labeling() else None
    stormpy.io.export_to_drn(type(model)(parts), str(path))


def _write_valuations(model: StormObject, path: Path) -> None:
    """UMB has them as Storm keeps them. Its other numbers go unread, since stormpy can only write them as doubles."""
    import stormpy

    options = stormpy.io.UmbExportOptions()
    options.compression = stormpy.io.CompressionMode.NO_COMPRESSION
    options.value_type = stormpy.io.UmbExportValueType.DOUBLE
    options.allow_choice_labeling_as_actions = False
    stormpy.io.export_to_umb(model, path, options=options)


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]))
    except Exception as error:
        sys.exit(str(error))
