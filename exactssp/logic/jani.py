"""Reading JANI's expressions, which are JSON data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import exact, to_fraction
from exactssp.logic.expressions import Expression, Identifier, LabelName, Literal, Operation
from exactssp.logic.parsing import UnsupportedError

Json: TypeAlias = Any
COMPARISONS = {"<": "<", "≤": "<=", ">": ">", "≥": ">="}
_UNARY = {"¬": "!", "floor": "floor", "ceil": "ceil", "abs": "abs"}
_BINARY = (
    {"\N{LOGICAL OR}": "|", "∧": "&", "⇒": "=>", "≠": "!=", "%": "mod"}
    | COMPARISONS
    | {name: name for name in ("=", "+", "-", "*", "/", "pow", "min", "max")}
)
_ASSOCIATIVE = ("&", "|", "+", "*", "min", "max")
_STATE_PREDICATES = {"initial": "init", "deadlock": "deadlock"}


def jani_expression(
    data: Json, functions: Mapping[str, Json], arguments: Mapping[str, Expression] | None = None
) -> Expression:
    """The expression, with each call of one of `functions` replaced by its body. `arguments` serve inside a body."""

    def read(part: Json) -> Expression:
        return jani_expression(part, functions, arguments)

    if isinstance(data, bool):
        return Literal(data)
    if type(data) is str:  # decimals come as a subclass of text
        return (arguments or {}).get(data, Identifier(data))
    if not isinstance(data, dict):
        return _number(data)
    name = data.get("op", data.get("constant"))
    if name in _STATE_PREDICATES:
        return LabelName(_STATE_PREDICATES[name])
    if name == "call":
        function = functions[data["function"]]
        parameters = (parameter["name"] for parameter in function["parameters"])
        return jani_expression(function["body"], functions, dict(zip(parameters, map(read, data["args"]), strict=True)))
    if name == "aa":
        return _element(read(data["exp"]), read(data["index"]))
    if name == "ite":
        return Operation("?", tuple(read(data[key]) for key in ("if", "then", "else")))
    if name in ("sgn", "trc"):
        return _by_sign(name, read(data["exp"]))
    if name in _UNARY:
        return Operation(_UNARY[name], (read(data["exp"]),))
    if name not in _BINARY:
        raise UnsupportedError(f"the operator {quote(name)} is not supported here")
    return Operation(_BINARY[name], tuple(map(read, _operands(data))))


def _operands(data: Json) -> list[Json]:
    """The operands of a chain of one operator, from the left. Planners' goals are chains of hundreds."""
    name, waiting = data["op"], [data]
    operands: list[Json] = []
    while waiting:
        part = waiting.pop()
        is_link = isinstance(part, dict) and part.get("op") == name
        if is_link and (not operands or _BINARY[name] in _ASSOCIATIVE):
            waiting += part["right"], part["left"]
        else:
            operands.append(part)
    return operands


def _by_sign(name: str, number: Expression) -> Expression:
    """The sign of a number, or its rounding towards 0. PRISM's language has neither."""
    is_negative, is_positive = (Operation(comparison, (number, Literal(0))) for comparison in "<>")
    if name == "trc":
        return Operation("?", (is_negative, Operation("ceil", (number,)), Operation("floor", (number,))))
    return Operation("?", (is_negative, Literal(-1), Operation("?", (is_positive, Literal(1), Literal(0)))))


def _element(array: Expression, index: Expression) -> Identifier:
    """Storm makes a variable of each element of an array."""
    match array, index:
        case Identifier(name), Literal(int(position)):
            return Identifier(f"{name}_at_{position}")
    raise UnsupportedError("an array is supported only as a variable with a number for its index")


def _number(data: Json) -> Literal:
    number = to_fraction(exact(data))
    return Literal(int(number) if number.denominator == 1 else number)


def functions_of(document: Json) -> dict[str, Json]:
    return {function["name"]: function for function in document.get("functions", ())}


def constants_of(document: Json) -> dict[str, Expression]:
    """The constants that have a value, apart from those that no rational expression gives."""
    return _values_of(document, "constants", "value")


def initial_values_of(document: Json) -> dict[str, Expression]:
    """Likewise, the initial values of the global variables."""
    return _values_of(document, "variables", "initial-value")


def _values_of(document: Json, section: str, key: str) -> dict[str, Expression]:
    values, functions = {}, functions_of(document)
    for entry in document.get(section, ()):
        with suppress(InputError, KeyError):
            values[entry["name"]] = jani_expression(entry[key], functions)
    return values


def idle_constants_of(document: Json) -> dict[str, bool]:
    """The open constants that at most the properties use, and whether each is Boolean."""
    constants = document.get("constants") if isinstance(document, dict) else None
    if not isinstance(constants, list):
        return {}
    left_open = {}
    for constant in constants:
        match constant:
            case {"name": str(name), "type": "int" | "real" | "bool" as kind} if "value" not in constant:
                left_open[name] = kind == "bool"
    uses = Counter(texts_in([part for key, part in document.items() if key != "properties"]) if left_open else ())
    return {name: is_boolean for name, is_boolean in left_open.items() if uses[name] == 1}


def parts_of(data: object) -> Iterator[object]:
    """Some JSON data and all that it holds."""
    waiting = [data]
    while waiting:
        yield (part := waiting.pop())
        waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()


def texts_in(data: object) -> Iterator[str]:
    """Every text in some JSON data, apart from keys. The names that an expression uses are among them."""
    return (part for part in parts_of(data) if isinstance(part, str))
