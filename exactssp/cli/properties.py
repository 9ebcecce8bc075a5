"""The parts of the command `check`."""

import os
import re
from argparse import Namespace

import exactssp
from exactssp import Accuracy, Answer, Answers, InputError
from exactssp.cli.exits import BAD_INPUT, OUT_OF_BUDGET
from exactssp.cli.reading import assignments, read_model
from exactssp.core.errors import counted, quote, quote_all
from exactssp.core.numbers import abridge
from exactssp.examples import PREFIX
from exactssp.formats import environments
from exactssp.formats.property_files import constants_declared_in


def answer(options: Namespace) -> Answers:
    """A file is read by `check` itself, which shares out the constants between the model and the properties."""
    texts = options.properties[0] if len(options.properties) == 1 else options.properties or None
    asked = {"names": options.name, "tolerance": options.tolerance}
    if options.goal or options.normalize or options.columns or options.model.startswith((PREFIX, environments.PREFIX)):
        return exactssp.check(read_model(options), texts, **asked)
    return exactssp.check(
        options.model, texts, constants=assignments(options.set or []), strict=options.strict, **asked
    )


def set_aside_own_constants(options: Namespace, certificate: object) -> list[str]:
    """Take from --set what only the properties can have declared, so that the options of `check` serve `verify` too."""
    match certificate:
        case {"source": {"property": str()}}:
            values, declared = assignments(options.set), constants_declared_in(options.model)
            if declared is not None and (others := [name for name in values if name not in declared]):
                options.set = [f"{name}={value}" for name, value in values.items() if name in declared]
                return [
                    f"Not used: {quote_all(others)}, which the model does not declare. The claim states its own bounds."
                ]
    return []


def _named(name: str, answers: Answers, otherwise: str) -> Answer:
    """The answer of that name, or without a name the only one."""
    if name in answers:
        return answers[name]
    if not name and len(answers) == 1:
        return next(iter(answers.values()))
    raise InputError(f"there is no property {quote(name)}; there are {quote_all(answers)}" if name else otherwise)


def accuracies(options: Namespace, answers: Answers) -> dict[str, Accuracy]:
    """What --compare asks for."""
    parts = (text.rpartition("=") for text in options.compare or ())
    chosen = ((_named(name, answers, "--compare: give NAME=VALUE"), value) for name, _, value in parts)
    return {found.name: found.compare(value) for found, value in chosen}


def remark_on(name: str, accuracy: Accuracy) -> str:
    """One line on another tool's answer."""
    about = "" if accuracy.is_exact else "at most "
    absolute, relative = (abridge(error, 3) for error in (accuracy.absolute_error, accuracy.relative_error))
    return (
        f"{name}: the given answer has an absolute error of {about}{absolute}, and a relative one of {about}{relative}."
    )


def save_certificates(options: Namespace, answers: Answers) -> list[str]:
    """Write those that were asked for. A property whose name would not do for a file goes by its number."""
    remarks = []
    if options.certificate is not None:
        only = _named("", answers, "--certificate: there are several properties; use --name, or --certificates FOLDER")
        exactssp.save_certificate(only.certificate, options.certificate)
        remarks.append(f"Wrote the certificate to {options.certificate}.")
    if options.certificates is not None:
        try:
            os.makedirs(options.certificates, exist_ok=True)
        except OSError as error:
            raise InputError(f"{options.certificates}: cannot make this folder: {error.strerror}") from None
        lowered, count = [name.lower() for name in answers], 0
        for number, (name, found) in enumerate(answers.items(), 1):
            if found.error is None:
                is_plain = re.fullmatch(r"[A-Za-z][\w-]{0,99}", name) and lowered.count(name.lower()) == 1
                path = os.path.join(options.certificates, f"{name if is_plain else number}.cert.json")
                exactssp.save_certificate(found.certificate, path)
                count += 1
        remarks.append(f"Wrote {counted(count, 'certificate')} to {options.certificates}.")
    return remarks


def is_refuted(answers: Answers) -> bool:
    """Whether a threshold is not met."""
    return any(found.error is None and found.has_threshold and found.value is False for found in answers.values())


def failure(answers: Answers) -> int:
    """The exit status if a property has no answer, and otherwise 0."""
    statuses = (OUT_OF_BUDGET if x.is_over_budget else BAD_INPUT for x in answers.values() if x.error is not None)
    return min(statuses, default=0)
