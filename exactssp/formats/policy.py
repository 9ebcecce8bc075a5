"""A policy from a file."""

from exactssp.core.errors import InputError, quote
from exactssp.formats import csv_format
from exactssp.formats.files import PathLike, decode, extension, read_bytes
from exactssp.formats.json_format import parse_json
from exactssp.formats.rows import match_names
from exactssp.model import Model, Name


def load_policy(path: PathLike, model: Model) -> dict[Name, Name]:
    """Read a policy for `model`: a JSON object from states to actions, or CSV with columns `state,action`.

    The output of `exactssp solve --json` serves too.
    """
    text = decode(read_bytes(path), path)
    if extension(path) == ".json":
        document = parse_json(text, str(path))
        if isinstance(document, dict) and isinstance(document.get("policy"), dict):
            document = document["policy"]
        if not isinstance(document, dict):
            raise InputError(f"{path}: expected a JSON object from states to actions")
        entries = [(str(path), state, str(action)) for state, action in document.items()]
    else:
        entries = csv_format.read_choices(text, path)
    states = match_names([entry[1] for entry in entries], model.states)
    actions = match_names([entry[2] for entry in entries], model.action.table)
    policy: dict[Name, Name] = {}
    for (place, _, _), state, action in zip(entries, states, actions, strict=True):
        try:
            if model.actions(state):
                model.pair_number(state, action)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if policy.setdefault(state, action) != action:
            raise InputError(f"{place}: state {quote(state)} already has another action")
    return policy
