"""One function for each command. Its name and docstring are the command's name and help."""

import io
import os
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import exactssp
from exactssp import InputError, Model
from exactssp.analysis.exports import Tabular
from exactssp.certificates.verify import load_certificate, reading_hints
from exactssp.cli import auditing, values
from exactssp.cli.reading import read_model, read_model_or_family
from exactssp.core.numbers import Value, to_text
from exactssp.display import json_data
from exactssp.display.report import formula_text
from exactssp.examples import PREFIX
from exactssp.formats.files import extension, known_extension, writing
from exactssp.formats.policy import WRITERS as POLICY_WRITERS
from exactssp.formats.policy import read_policy
from exactssp.model import Name
from exactssp.model.transitions import match_names


class Answer(NamedTuple):
    """A result to show, whether it is a "no", and what the command adds in words or to the JSON."""

    result: object
    is_refuted: bool = False
    remarks: Sequence[str] = ()
    data: Mapping[str, Any] = {}
    sequel: object = None
    """A second result, whose report follows the first."""
    failure: int = 0
    """The exit status, if a part of the result is missing."""
    verbatim: str | None = None
    """What to print in place of all else."""

    @property
    def status(self) -> int:
        return self.failure or int(self.is_refuted)


def _protect(output: str | None, model: Model | None, *inputs: str | None) -> None:
    """Refuse, before the work, an output that cannot be written or would replace an input or its companions."""
    if output is None:
        return
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise InputError(f"{output}: cannot write it: there is no such folder")
    paths = [path for path in (*(model.origin.files if model else ()), *inputs) if path and os.path.exists(path)]
    if os.path.isfile(output) and any(os.path.samefile(path, output) for path in paths):
        raise InputError(f"{output}: this is also an input; choose another name for the output")


def _protect_table(options: Namespace, model: Model | None, *inputs: str | None) -> None:
    if options.csv == "-" and options.json:
        raise InputError("--csv and --json cannot both be printed; give --csv a file")
    _protect(None if options.csv == "-" else options.csv, model, *inputs)


def _with_table(options: Namespace, result: Tabular, answer: Answer) -> Answer:
    """Do what --csv asks. A table that is printed takes the place of the report."""
    if options.csv is None:
        return answer
    if options.csv == "-":
        result.write_csv(text := io.StringIO())
        return answer._replace(verbatim=text.getvalue().removesuffix("\n"))
    with writing(options.csv) as file:
        result.write_csv(file)
    return answer._replace(remarks=[*answer.remarks, f"Wrote the table to {options.csv}."])


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set. The API holds the defaults."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _save_certificate(options: Namespace, result: Any) -> list[str]:
    if options.certificate is None:
        return []
    exactssp.save_certificate(result.certificate, options.certificate)
    return [f"Wrote the certificate to {options.certificate}."]


def certify(options: Namespace) -> Answer:
    """Decide Assumption 1.1, under which Q-learning converges."""
    model = read_model_or_family(options, needs_values=bool(_given(options, "certificate", "discount")))
    if not isinstance(model, Model):
        condition = model.condition(budget=options.budget)
        return Answer(condition, not condition.holds_everywhere)
    _protect(options.certificate, model)
    result = exactssp.certify(model, discount=options.discount)
    return Answer(result, not result.holds, _save_certificate(options, result))


def repair(options: Namespace) -> Answer:
    """Find what to leave out, charge or merge so that Assumption 1.1 holds."""
    from exactssp.cli import repairs

    model = read_model(options)
    for output in (options.certificate, options.save):
        _protect(output, model)
    repairs.check_outputs(options)
    result = exactssp.repair(model)
    repaired, (remarks, data) = repairs.chosen_model(options, result), repairs.exact_step_costs(options, result)
    remarks += _save_certificate(options, result)
    return Answer(result, remarks=remarks + repairs.save_model(options, repaired), data=data)


class _ValuesQuestion(NamedTuple):
    """What a command with values is asked, beside its own options."""

    model: Model
    policy: dict[Name, Name] | None
    completed: tuple[Name, ...]
    """The states that the policy's file left open."""
    states: list[int]
    """The states whose values are wanted in full."""
    answers: Mapping[Name, Value] | None
    """Another tool's values."""


def _values_question(options: Namespace, model: Model) -> _ValuesQuestion:
    """Read and check all that can be before the work."""
    _protect(options.certificate, model, options.policy, options.compare)
    _protect(options.save_policy, model, options.policy, options.compare)
    _protect_table(options, model, options.policy, options.compare)
    if options.save_policy is not None:
        known_extension(options.save_policy, list(POLICY_WRITERS))
        if options.certificate and os.path.realpath(options.certificate) == os.path.realpath(options.save_policy):
            raise InputError(f"{options.save_policy}: the policy and the certificate each need a file of their own")
    states = values.chosen_states(options, model)
    policy, completed = (None, ()) if options.policy is None else read_policy(options.policy, model)
    return _ValuesQuestion(model, policy, completed, states, values.answers_to_compare(options, model, states))


def _values_answer(options: Namespace, asked: _ValuesQuestion, result: Any, in_full: Callable[[int], str]) -> Answer:
    """Write the files that were asked for. With --state, the values there take the place of the report."""
    accuracy = None if asked.answers is None else exactssp.compare(result, asked.answers)
    written = [*values.save_policy(options, result.policy), *_save_certificate(options, result)]
    remarks = values.completion_remarks(asked.completed)
    if options.json:
        data = {
            "states": [str(asked.model.states[state]) for state in asked.states],
            "completed": list(map(str, asked.completed)),
            "accuracy": accuracy and json_data(accuracy),
        }
        answer = Answer(result, data={key: entry for key, entry in data.items() if entry})
    elif asked.states:
        lines = [f"{values.state_in_full(asked.model, state)}: {in_full(state)}" for state in asked.states]
        answer = Answer(accuracy, remarks=lines + remarks)
    else:
        answer = Answer(result, remarks=remarks + written, sequel=accuracy)
    return _with_table(options, result, answer)


def _pieces_answer(options: Namespace, family: "exactssp.ParametricModel") -> Answer:
    """With --state, the formulas there take the place of the report."""
    states = [family.skeleton.states[state] for state in values.chosen_states(options, family.skeleton)]
    result = exactssp.solve(family)
    if options.json or not states:
        return Answer(result, data={"states": list(map(str, states))} if states else {})
    lines = [
        f"{state}: {formula_text(piece.values[state])} for {result.parameter} in {formula_text(piece.interval)}"
        for state in states
        for piece in result.pieces
    ]
    return Answer(None, remarks=lines)


def solve(options: Namespace) -> Answer:
    """Find the exact optimal values and policy, or the values of a given policy."""
    for_one_model = _given(options, "policy", "discount", "certificate", "save_policy", "compare", "csv")
    model = read_model_or_family(options, needs_values=bool(for_one_model) or options.ties != "any")
    if not isinstance(model, Model):
        return _pieces_answer(options, model)
    asked = _values_question(options, model)
    result = exactssp.solve(asked.model, policy=asked.policy, discount=options.discount, ties=options.ties)
    return _values_answer(options, asked, result, lambda k: to_text(result.values.at(k)))


def enclose(options: Namespace) -> Answer:
    """Prove lower and upper bounds on the values, where exact ones would be too long."""
    asked, given = _values_question(options, read_model(options)), _given(options, "tolerance")
    result = exactssp.enclose(asked.model, policy=asked.policy, discount=options.discount, **given)
    return _values_answer(options, asked, result, lambda k: values.in_full(result.lower.at(k), result.upper.at(k)))


def assess(options: Namespace) -> Answer:
    """Find how good a policy or a Q-table is: its value, loss, wrong actions, chance of ending and steps."""
    from exactssp.formats.action_tables import read_action_table

    model = read_model(options)
    _protect_table(options, model, options.policy)
    table, kind = read_action_table(options.policy, model)
    given = _given(options, "horizon", "discount", "epsilon", "ties")
    result = exactssp.assess(model, table, kind=options.kind or kind, **given)
    return _with_table(options, result, Answer(result))


def reach(options: Namespace) -> Answer:
    """Find the greatest or least probability of reaching a target."""
    from exactssp.formats.runs import model_for_reaching

    model = read_model(options)
    if options.target is None and model.origin.missing_goal is not None:
        raise InputError(f"{options.model}: it has no goal, so say with --target which states to reach")
    target, asked = options.target or frozenset(model.goals), _values_question(options, model_for_reaching(model))
    given = _given(options, "avoid", "steps", "tolerance")
    result = exactssp.reach(asked.model, target, maximize=not options.minimize, **given)
    return _values_answer(options, asked, result, lambda k: values.in_full(result.lower.at(k), result.upper.at(k)))


def check(options: Namespace) -> Answer:
    """Answer the properties of a .props or JANI file, or a property's text, with PRISM's meaning."""
    from exactssp.cli import properties

    _protect(options.certificate, None, options.model, *options.properties)
    _protect(options.certificates and os.path.normpath(options.certificates), None)
    _protect_table(options, None, options.model, *options.properties)
    answers = properties.answer(options)
    _protect_table(options, answers.model)
    _protect(options.certificate, answers.model)
    accuracies = properties.accuracies(options, answers)
    remarks = [properties.remark_on(name, accuracy) for name, accuracy in accuracies.items()]
    data = {"accuracy": {name: json_data(accuracy) for name, accuracy in accuracies.items()}} if accuracies else {}
    remarks += properties.save_certificates(options, answers)
    answer = Answer(answers, properties.is_refuted(answers), remarks, data, failure=properties.failure(answers))
    return _with_table(options, answers, answer)


def margin(options: Namespace) -> Answer:
    """Find how far costs and probabilities may move before Lemma 3.5 fails."""
    needs_values = bool(_given(options, "certificate", "digits", "delta", "discount"))
    model = read_model_or_family(options, needs_values=needs_values)
    if not isinstance(model, Model):
        formula = model.margin(budget=options.budget)
        return Answer(formula, not formula.condition.holds_everywhere)
    _protect(options.certificate, model)
    result, asked = exactssp.margin(model, discount=options.discount), {}
    if result.holds and options.exact:
        asked["exact"] = formula_text(result.exact)
        if result.minimal_polynomial is not None:
            asked["minimal_polynomial"] = formula_text(result.minimal_polynomial.as_expr())
    if result.holds and options.digits is not None:
        asked["digits"] = str(result.digits(options.digits))
    extended = result.extended(options.delta) if result.holds and options.delta is not None else None
    remarks = [f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in asked.items()]
    data = asked | ({} if extended is None else {"extended": json_data(extended)})
    return Answer(result, not result.holds, remarks + _save_certificate(options, result), data, extended)


def policies(options: Namespace) -> Answer:
    """Analyse every stationary deterministic policy, or one, from the definitions."""
    found = exactssp.policies(read_model_or_family(options), budget=options.budget)
    if options.policy is not None:
        return Answer(found.of(exactssp.load_policy(options.policy, found.model)))
    found.require_budget()
    return Answer(found, not found.is_parametric and not found.verdict.holds)


def replay(options: Namespace) -> Answer:
    """Replay Q-learning without rounding errors, and check the boundedness proof at every step."""
    model = read_model(options)
    _protect(options.save_trace, model, options.trace, options.policy)
    sampling = _given(options, "steps", "seed", "schedule", "stepsize", "delay", "q0", "epsilon")
    if options.start is not None:
        [sampling["start"]] = match_names([options.start], model.states)
    result = exactssp.replay(
        model, options.trace, checks=not options.no_checks, intervals=options.intervals,
        policy=None if options.policy is None else exactssp.load_policy(options.policy, model),
        **_given(options, "discount", "delta", "tolerance", "window"), **sampling,
    )  # fmt: skip
    if options.save_trace is None:
        return Answer(result, result.is_violated)
    exactssp.save_trace(result.trace, options.save_trace)
    return Answer(result, result.is_violated, [f"Wrote the trace to {options.save_trace}."])


def audit(options: Namespace) -> Answer:
    """Check a learner's log against the model and Q-learning's rule, and name the mistake that explains it."""
    from exactssp.formats.action_tables import read_action_table

    model, chosen = read_model(options), _given(options, *auditing.NAMES)
    if extension(chosen.get("q0", "")) == ".npy":
        chosen["q0"] = read_action_table(options.q0, model).content
    result = exactssp.audit(model, options.log, **chosen)
    return Answer(result, not result.passed)


def vsi(options: Namespace) -> Answer:
    """Run value set iteration exactly, and check the corrigendum's bounds at every step."""
    model = read_model(options)
    chosen = _given(options, "policies", "samples", "seed", "stopping", "ties", "v0", "budget")
    if options.policy:
        chosen["policies"] = [exactssp.load_policy(path, model) for path in options.policy]
    result = exactssp.vsi(model, options.discount, options.epsilon, switching=options.switching, **chosen)
    step = None if options.step is None else result.at(options.step)
    return Answer(result, result.is_violated, data={} if step is None else {"step": json_data(step)}, sequel=step)


def paper(options: Namespace) -> Answer:
    """Derive section 4 of the paper and the corrigendum's constants, and compare them with the printed ones."""
    result = exactssp.reproduce()
    return Answer(result, not result.is_as_documented)


def verify(options: Namespace) -> Answer:
    """Accept or reject a certificate, and state what it proves."""
    path, remarks, model = options.certificate, [], None
    # The extracted checker reads a file itself, but a pipe can be read only once.
    is_reread = options.extracted and os.path.isfile(path)
    is_needed = options.model is not None or options.save_coq is not None or not is_reread
    certificate = load_certificate(path) if is_needed else {}
    if options.model is not None:
        if options.set:
            from exactssp.cli import properties

            remarks += properties.set_aside_own_constants(options, certificate)
        model = read_model(options, reading_hints(certificate))
    _protect(options.save_coq, model, path)
    result = exactssp.verify(path if is_reread else certificate, model, coq=options.coq, extracted=options.extracted)
    if result.rule == "format":
        raise InputError(f"{options.certificate}: {result.reason}")
    if options.save_coq is not None and result.accepted:
        exactssp.save_coq(certificate, options.save_coq)
        remarks.append(f"Wrote the Coq file to {options.save_coq}.")
    return Answer(result, not result.accepted, remarks)


def convert(options: Namespace) -> Answer:
    """Write a model in another format."""
    model = read_model(options)
    _protect(options.output, model)
    notes = (*model.origin.notes, *exactssp.save(model, options.output))
    return Answer(None, remarks=[f"Wrote {options.output}.", *(f"Note: {note}." for note in notes)])


def examples(options: Namespace) -> Answer:
    """List the bundled models."""
    bundled = exactssp.EXAMPLES | exactssp.PARAMETRIC_EXAMPLES
    return Answer(None, remarks=[f"{PREFIX + name:24}{about}" for name, about in bundled.items()])
