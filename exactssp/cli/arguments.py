"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from exactssp import __version__
from exactssp.cli import commands
from exactssp.core.errors import DEFAULT_BUDGET
from exactssp.display.report import DEFAULT_ROWS

_STATUSES = (
    "Exit status: 0 holds, solved or accepted; 1 refuted, violated or rejected; 2 bad input; 3 a budget ran out."
)
_POLICY = "a JSON object, or a CSV file of state,action"
_MODEL = "a model file, or example:NAME"


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError(f"expected a whole number, 0 or more, but got {text!r}")
    return int(text)


def _reading_options(command: ArgumentParser) -> None:
    group = command.add_argument_group("reading the model")
    group.add_argument(
        "--goal", action="append", metavar="G", help="the goal state or label; may be repeated (default: goal)"
    )
    group.add_argument("--cost", metavar="C", help="the reward model or CSV column to use as the cost")
    group.add_argument("--maximize", action="store_true", help="treat costs as rewards")
    group.add_argument("--strict", action="store_true", help="refuse to read rounded numbers as fractions")
    group.add_argument("--set", action="append", metavar="NAME=VALUE", help="give a parameter a value; may be repeated")


def _budget_option(command: ArgumentParser) -> None:
    command.add_argument(
        "--budget", type=_count, default=DEFAULT_BUDGET, metavar="N",
        help="the most policies to enumerate, where that is the method (default: %(default)s)",
    )  # fmt: skip


def _output_options(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the complete, exact result as JSON")
    command.add_argument(
        "--rows", type=_count, default=DEFAULT_ROWS, metavar="N", help="rows to show in a table (default: %(default)s)"
    )


def parser() -> ArgumentParser:
    """The parser of the whole command line. It leaves the function to call in `command`."""
    root = ArgumentParser(
        prog="exactssp", description="Exact answers about stochastic shortest path models.", epilog=_STATUSES
    )
    root.add_argument("--version", action="version", version=f"exactssp {__version__}")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def add(function: Callable[[Namespace], commands.Answer]) -> ArgumentParser:
        command = subparsers.add_parser(
            function.__name__, help=function.__doc__, description=function.__doc__, epilog=_STATUSES
        )
        command.set_defaults(command=function)
        return command

    def add_analysis(function: Callable[[Namespace], commands.Answer], *, certified: bool = True) -> ArgumentParser:
        command = add(function)
        command.add_argument("model", metavar="MODEL", help=_MODEL)
        _reading_options(command)
        _output_options(command)
        if certified:
            command.add_argument("--certificate", metavar="FILE", help="write a certificate for the answer")
        return command

    _budget_option(add_analysis(commands.certify))
    solve = add_analysis(commands.solve)
    solve.add_argument("--policy", metavar="FILE", help=f"evaluate this policy: {_POLICY}")
    solve.add_argument(
        "--state", action="append", metavar="S", help="print this state's value in full; may be repeated"
    )

    margin = add_analysis(commands.margin)
    margin.add_argument("--exact", action="store_true", help="give the algebraic number and its minimal polynomial")
    margin.add_argument("--digits", type=_count, metavar="N", help="give N significant digits")
    margin.add_argument("--delta", metavar="D", help="solve the extended SSP of section 3.3.4 at this delta")
    _budget_option(margin)

    policies = add_analysis(commands.policies, certified=False)
    policies.add_argument("--policy", metavar="FILE", help=f"analyse this policy alone: {_POLICY}")
    _budget_option(policies)

    verify = add(commands.verify)
    verify.add_argument("certificate", metavar="CERTIFICATE")
    verify.add_argument("--model", metavar="MODEL", help="also confirm that the certificate is about this model")
    _reading_options(verify)
    _output_options(verify)

    convert = add(commands.convert)
    convert.add_argument("model", metavar="MODEL", help=_MODEL)
    convert.add_argument("output", metavar="OUTPUT", help="a .csv, .json or .drn file, optionally .xz or .gz")
    _reading_options(convert)

    add(commands.examples)
    return root
