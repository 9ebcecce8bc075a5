"""The constants, formulas and labels that a file in PRISM's language declares."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from exactssp.logic.expressions import Expression, Literal, Operation
from exactssp.logic.parsing import Parser, Token, tokens_of

KEYWORDS = ("const", "formula", "label")
_TYPES = ("int", "double", "bool")
_OLDER_TYPES = {"probabilistic": "dtmc", "nondeterministic": "mdp", "stochastic": "ctmc"}
_MODEL_TYPES = ("dtmc", "mdp", "ctmc", "ctmdp", "ma", "pomdp", "pta", "smg", *_OLDER_TYPES)
_QUOTED, _COMMENT = r'"[^"\n]*"', r"//[^\n]*|/\*.*?\*/"
_REWARD_BLOCK = rf'{_QUOTED}|\brewards\b\s*(?:"([^"]*)")?(.*?)\bendrewards\b'
"""Its groups are the name and the items. A match without items is a text in quotes."""


class Declaration(NamedTuple):
    keyword: str
    name: str
    text: str | None
    """None for a constant that is left open."""


def declaration_in(source: str, tokens: list[Token]) -> Declaration | None:
    """What the tokens of one statement of `source` declare, if they are a declaration."""
    keyword, *rest = tokens
    rest = rest[1:] if rest and rest[0].text in _TYPES else rest
    if keyword.text not in KEYWORDS or not rest or [token.text for token in rest[1:2]] not in ([], ["="]):
        return None
    name = rest[0].text[1:-1] if rest[0].kind == "label" else rest[0].text
    return Declaration(keyword.text, name, source[rest[1].end : rest[-1].end] if len(rest) > 1 else None)


def without_comments(source: str) -> str:
    return re.sub(f"({_QUOTED})|{_COMMENT}", lambda match: match[1] or " ", source, flags=re.DOTALL)


def with_model_type(source: str, model_type: str | None = None) -> str:
    """The source with another model type, or by default with its own as Storm wants it: first, and in today's word.

    PRISM takes it anywhere, and takes a model without one for an MDP.
    """
    words = re.finditer(rf"{_QUOTED}|{_COMMENT}|\b({'|'.join(_MODEL_TYPES)})\b", source, flags=re.DOTALL)
    if (found := next((match for match in words if match[1]), None)) is None:
        return f"{model_type or 'mdp'} {source}"
    word, before, after = (
        model_type or _OLDER_TYPES.get(found[1], found[1]),
        source[: found.start()],
        source[found.end() :],
    )
    return f"{word} {before}{after}" if without_comments(before).strip() else before + word + after


def with_wider_ranges(source: str, only_values: Mapping[str, int]) -> str:
    """The source in which every variable's range has at least two values. Those that had only one still start at it."""
    wider = re.sub(r":\s*\[([^;]*?)\.\.([^;]*?)\]", r": [\1..max(\2, (\1)+1)]", without_comments(source))
    as_before = "".join(f" & {name}={value}" for name, value in only_values.items())
    return re.sub(r"\binit\b([^;]*?)\bendinit\b", rf"init (\1){as_before} endinit", wider)


def with_named_rewards(source: str) -> str:
    """Storm keeps only one reward model without a name. So a later one is named by its place, as in rewards_2."""
    if source.count("endrewards") < 2:
        return source
    code = without_comments(source)
    blocks = [block for block in re.finditer(_REWARD_BLOCK, code, flags=re.DOTALL) if block[2] is not None]
    later = [(number, block) for number, block in enumerate(blocks, 1) if block[1] is None][1:]
    for number, block in reversed(later):
        name = f"rewards_{number}"
        while f'"{name}"' in code:
            name += "_"
        code = f'{code[: block.start(2)]} "{name}" {code[block.start(2) :]}'
    return code if later else source


def reward_blocks_in(source: str) -> dict[str, str]:
    """The items of each reward model, in the order of the source. One without a name has the empty one."""
    blocks = re.finditer(_REWARD_BLOCK, without_comments(source), flags=re.DOTALL)
    return {block[1] or "": block[2] for block in blocks if block[2] is not None}


def state_reward_in(source: str, name: str) -> Expression:
    """What a reward model pays for being in a state: the sum of its items without an action."""
    terms: list[Expression] = [Literal(0), Literal(0)]
    for item in map(str.strip, reward_blocks_in(source)[name].split(";")):
        if item and not item.startswith("["):
            parser = Parser(list(tokens_of(item)))
            guard = parser.expression()
            parser.expect(":")
            terms.append(Operation("?", (guard, parser.expression(), Literal(0))))
    return Operation("+", tuple(terms))


def declarations_in_model(source: str) -> list[Declaration]:
    """The constants and formulas of a model. The rest of it, which may be long, is not split into tokens."""
    statements = re.findall(rf"{_QUOTED}|(\b(?:const|formula)\b[^;]*)", without_comments(source))
    return list(filter(None, (declaration_in(text, list(tokens_of(text))) for text in statements if text)))


def idle_constants_in_model(source: str) -> dict[str, bool]:
    """The open constants that the model never uses, and whether each is Boolean."""
    code = without_comments(source)
    left_open = re.findall(r"\bconst\s+(?:(int|double|bool)\s+)?(\w+)\s*;", code)
    return {name: kind == "bool" for kind, name in left_open if len(re.findall(rf"\b{name}\b", code)) == 1}
