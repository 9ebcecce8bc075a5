"""PRISM-language and JANI models, which stormpy builds."""

import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactssp.core import progress
from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import named_exact, to_text
from exactssp.formats import drn
from exactssp.formats.draft import Draft
from exactssp.formats.extras import require_package
from exactssp.formats.files import PathLike, decode, extension, read_bytes
from exactssp.formats.options import Options

EXTENSIONS = (".prism", ".nm", ".pm", ".jani")
_LONGEST_MESSAGE = 400


def _definition(name: str, value: Any) -> str:
    if not re.fullmatch(r"\w+", str(name)):
        raise InputError(f"{quote(name)} is not the name of a constant")
    text = str(value).lower()
    return f"{name}={text if text in ('true', 'false') else to_text(named_exact(value, name))}"


def read(path: PathLike, options: Options) -> Draft:
    """Build the model in exact arithmetic, with every label and reward model."""
    text = decode(read_bytes(path), path)
    require_package("stormpy", f"{path}: this format")
    constants = ",".join(_definition(name, value) for name, value in options.constants.items())
    progress.report("building the model with Storm")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "model"), Path(folder, "model.drn")
        source.write_text(text, encoding="utf-8")
        script, language = (
            Path(__file__).with_name("storm_export.py"),
            "jani" if extension(path) == ".jani" else "prism",
        )
        command = [sys.executable, "-P", str(script), language, str(source), constants, str(output)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            message = " ".join(done.stderr.replace(str(source), str(path)).split())[:_LONGEST_MESSAGE]
            hint = "; set constants with --set NAME=VALUE or constants=" * ("undefined constant" in message.lower())
            raise InputError(f"{path}: Storm cannot build it: {message.rstrip('.') or 'it crashed'}{hint}")
        draft = drn.read_data(read_bytes(output), f"{path} as built", options)
    return replace(draft, origin=replace(draft.origin, name=str(path)))
