"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from exactssp import __version__
from exactssp.cli import auditing, commands
from exactssp.core.errors import DEFAULT_BUDGET

_STATUSES = (
    "Exit status: 0 holds, solved or accepted; 1 refuted, violated or rejected; 2 bad input or unwritable output; "
    "3 a budget ran out; 4 a fault in exactssp."
)
_POLICY = "a CSV or JSON file, or a strategy that PRISM exported"
_STATES = "a state, a label, init, or an expression such as pos=3"
_MODEL = "a model file, example:NAME, or gym:NAME for a Gymnasium environment"


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError(f"expected a whole number, 0 or more, but got {text!r}")
    return int(text)


def _reading_options(command: ArgumentParser, *, with_costs: bool = True) -> None:
    group = command.add_argument_group("reading the model")
    group.add_argument(
        "--goal",
        action="append",
        metavar="G",
        help="the goal: a state, label or expression; may be repeated (default: goal)",
    )
    if with_costs:
        group.add_argument("--cost", metavar="C", help="the reward model or CSV column to use, or 1 to count steps")
        group.add_argument("--maximize", action="store_true", help="treat costs as rewards")
    else:
        command.set_defaults(cost=0, maximize=False)
    group.add_argument("--normalize", action="store_true", help="divide probabilities, or counts, by their sum")
    group.add_argument(
        "--columns", action="append", metavar="PART=HEADING", help="a CSV file's column for state, action, next, ..."
    )
    group.add_argument("--strict", action="store_true", help="refuse to read rounded numbers as fractions")
    group.add_argument(
        "--set",
        action="append",
        metavar="NAME=VALUE",
        help="set a parameter, a PRISM constant or an environment's option; may be repeated",
    )


def _budget_option(command: ArgumentParser) -> None:
    command.add_argument(
        "--budget", type=_count, default=DEFAULT_BUDGET, metavar="N",
        help="the most policies to enumerate, where that is the method (default: %(default)s)",
    )  # fmt: skip


def _output_options(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the complete, exact result as JSON")
    command.add_argument(
        "--rows", type=_count, metavar="N", help="rows to show in a table (default: all of up to 50, else the first 12)"
    )


def _csv_option(command: ArgumentParser) -> None:
    command.add_argument("--csv", nargs="?", const="-", metavar="FILE", help="write the whole table, or else print it")


def _repair_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--save", metavar="FILE", help="write the merged model, or that with --step-cost: .csv, .json or .drn")
    add("--step-cost", metavar="C", help="charge this for each step, and do not merge")
    add("--exact", action="store_true", help="give both step costs in full, even on a large model")


def _values_options(command: ArgumentParser) -> None:
    _csv_option(command)
    add = command.add_argument
    add("--save-policy", metavar="FILE", help="write the policy: .csv, .json, or for PRISM .txt, .tra or .pexp")
    add("--state", action="append", metavar="S", help=f"print the value in full at {_STATES}; may be repeated")
    add("--compare", metavar="VALUE|FILE", help="find the error of another tool's number, CSV file or PRISM vector")


def _discount_option(command: ArgumentParser) -> None:
    command.add_argument("--discount", metavar="D", help="discount each step by this number between 0 and 1")


def _solving_options(command: ArgumentParser) -> None:
    command.add_argument("--policy", metavar="FILE", help=f"evaluate this policy: {_POLICY}")
    _discount_option(command)
    _values_options(command)


def _assess_options(command: ArgumentParser) -> None:
    _csv_option(command)
    add = command.add_argument
    add("policy", metavar="FILE", help="a policy, a .npy array, or CSV of state,action and q or probability")
    add("--horizon", type=_count, metavar="N", help="the most steps of a run")
    add("--discount", metavar="D", help="discount each step by this number between 0 and 1")
    add("--epsilon", metavar="E", help="the chance that a step draws its action at random instead (default: 0)")
    add("--ties", choices=("first", "random"), help="the action among equal Q-values (default: first)")
    add("--kind", choices=("q", "probabilities"), help="what an array's numbers are")


def _reach_options(command: ArgumentParser) -> None:
    add, direction = command.add_argument, command.add_mutually_exclusive_group()
    add(
        "--target",
        action="append",
        metavar="T",
        help="a state, label or expression; may be repeated (default: the goal)",
    )
    add("--avoid", action="append", metavar="A", help="likewise, where a run has failed")
    direction.add_argument("--minimize", action="store_true", help="find the least probability")
    direction.add_argument("--maximize", action="store_false", dest="minimize", help="find the greatest (default)")
    add("--steps", type=_count, metavar="N", help="the most steps that a run may take")
    add("--tolerance", metavar="T", help="give proved bounds that are at most this far apart")
    _values_options(command)
    command.set_defaults(policy=None, minimize=False)


def _check_options(command: ArgumentParser) -> None:
    _csv_option(command)
    add = command.add_argument
    add("properties", nargs="*", metavar="PROPERTIES", help="a .props file, or properties (default: a JANI file's own)")
    add("--name", action="append", metavar="NAME", help="answer only this property; may be repeated")
    add("--tolerance", metavar="T", help="give proved bounds that are apart by at most this share of the answer")
    add("--compare", action="append", metavar="[NAME=]VALUE", help="find the error of another tool's answer")
    add("--certificates", metavar="FOLDER", help="write a certificate for each answer")


def _replay_options(command: ArgumentParser) -> None:
    _discount_option(command)
    source = command.add_mutually_exclusive_group()
    source.add_argument("--steps", type=_count, metavar="N", help="sample N steps (default: enough to reach t0)")
    source.add_argument("--trace", metavar="FILE", help="replay this trace")
    add = command.add_argument_group("sampling").add_argument
    add("--seed", type=_count, metavar="S", help="(default: 0)")
    add("--schedule", metavar="NAME", help="random (default), round-robin, synchronous or episodic")
    add("--stepsize", metavar="RULE", help="a constant, or a rule such as 1/n (default), 10/(n+9) or n^-0.6")
    add("--delay", type=_count, metavar="D", help="read values that are up to D steps old (default: 0)")
    add("--q0", metavar="Q", help="every pair's first value (default: 0)")
    add("--epsilon", metavar="E", help="how often the episodic schedule explores (default: 1/10)")
    add("--start", metavar="S", help="the state in which episodes start (default: any)")
    add("--save-trace", metavar="FILE", help="write the trace")
    checking = command.add_argument_group("checking")
    add, choose = checking.add_argument, checking.add_mutually_exclusive_group().add_argument
    choose("--intervals", action="store_const", const=True, help="compute in proved intervals (default for long runs)")
    choose("--exact", action="store_const", const=False, dest="intervals", help="compute in fractions, or refuse")
    add("--no-checks", action="store_true", help="run the recursion alone")
    add("--delta", metavar="D", help="δ of (3.14) (default: about 4/5 of the margin)")
    add("--policy", metavar="FILE", help=f"the proper policy of the proof: {_POLICY}")
    add("--window", type=_count, metavar="N", help="updates to check Lemma 3.3 stage by stage (default: 40)")
    add("--tolerance", metavar="T", help="how far Q-values in the trace may be off (default: 1e-9)")


def _vsi_options(command: ArgumentParser) -> None:
    add, sets = command.add_argument, command.add_mutually_exclusive_group()
    add("--discount", required=True, metavar="D", help="a number strictly between 0 and 1")
    add("--epsilon", required=True, metavar="E", help="the accuracy in the stopping rule")
    sets.add_argument("--policies", metavar="KIND", help="the sets Δ: greedy (default), random or none")
    sets.add_argument("--policy", action="append", metavar="FILE", help="a policy of a fixed Δ; may be repeated")
    add("--switching", action="store_true", help="add the policy-switching policy to each Δ")
    add("--samples", type=_count, metavar="N", help="policies in a random Δ (default: 2)")
    add("--seed", type=_count, metavar="S", help="(default: 0)")
    add("--stopping", metavar="RULE", help="corrected (default) or original")
    add("--ties", metavar="RULE", help="the greedy action among equals: first (default), last or random")
    add("--v0", metavar="V", help="every state's first value (default: 0)")
    add("--step", type=_count, metavar="K", help="show both sides of each inequality at step K")
    add("--budget", type=_count, metavar="N", help=f"the most steps (default: {DEFAULT_BUDGET})")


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

    def add_analysis(
        function: Callable[[Namespace], commands.Answer], *, certified: bool = True, with_costs: bool = True
    ) -> ArgumentParser:
        command = add(function)
        command.add_argument("model", metavar="MODEL", help=_MODEL)
        _reading_options(command, with_costs=with_costs)
        _output_options(command)
        if certified:
            command.add_argument("--certificate", metavar="FILE", help="write a certificate for the answer")
        return command

    certify = add_analysis(commands.certify)
    _discount_option(certify)
    _budget_option(certify)
    solve = add_analysis(commands.solve)
    _solving_options(solve)
    solve.add_argument("--ties", choices=("any", "soonest"), default="any", help="which optimal policy to give")
    _repair_options(add_analysis(commands.repair))
    enclose = add_analysis(commands.enclose)
    _solving_options(enclose)
    enclose.add_argument("--tolerance", metavar="T", help="the width, as a share of the largest value (default: 1e-9)")
    _assess_options(add_analysis(commands.assess, certified=False))
    _reach_options(add_analysis(commands.reach, with_costs=False))
    _check_options(add_analysis(commands.check, with_costs=False))

    margin = add_analysis(commands.margin)
    margin.add_argument("--exact", action="store_true", help="give the algebraic number and its minimal polynomial")
    margin.add_argument("--digits", type=_count, metavar="N", help="give N significant digits")
    margin.add_argument("--delta", metavar="D", help="solve the extended SSP of section 3.3.4 at this delta")
    _discount_option(margin)
    _budget_option(margin)

    policies = add_analysis(commands.policies, certified=False)
    policies.add_argument("--policy", metavar="FILE", help=f"analyse this policy alone: {_POLICY}")
    _budget_option(policies)

    _replay_options(add_analysis(commands.replay, certified=False))
    auditing.add_options(add_analysis(commands.audit, certified=False))
    _vsi_options(add_analysis(commands.vsi, certified=False))
    _output_options(add(commands.paper))

    verify = add(commands.verify)
    verify.add_argument("certificate", metavar="CERTIFICATE")
    verify.add_argument("--model", metavar="MODEL", help="also confirm that the certificate is about this model")
    verify.add_argument("--extracted", action="store_true", help="also run the checker that is extracted from Coq")
    verify.add_argument("--coq", action="store_true", help="also have Coq prove every claim, for a small model")
    verify.add_argument("--save-coq", metavar="FILE", help="write that proof as a self-contained .v file")
    _reading_options(verify)
    _output_options(verify)

    convert = add(commands.convert)
    convert.add_argument("model", metavar="MODEL", help=_MODEL)
    convert.add_argument("output", metavar="OUTPUT", help="a .csv, .json or .drn file, optionally .xz or .gz")
    _reading_options(convert)

    add(commands.examples)
    return root
