"""Reading and writing whole files, compressed if their names end in .xz or .gz."""

import gzip
import io
import lzma
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

from exactssp.core.errors import InputError, quote

PathLike: TypeAlias = str | os.PathLike[str]
"""A file's path, as text or as a `pathlib.Path`."""

MAX_BYTES = 2**30
_READ_WITHOUT_MEASURING = 2**27
_LONG_RUN = 24
_COMPRESSED: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open}
_drafts: set[Path] = set()


def extension(path: PathLike) -> str:
    """The extension that names the format: ".drn" for "a.DRN.xz"."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix


def known_extension(path: PathLike, known: list[str]) -> str:
    """The extension of a user's path, which must be one of `known`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path but got {quote(path)}")
    if extension(path) not in known:
        raise InputError(f"{path}: the name must end in {', '.join(known)}, optionally followed by .xz or .gz")
    return extension(path)


def _opener(path: PathLike) -> Any:
    return _COMPRESSED.get(Path(path).suffix.lower(), open)


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    """The decompressed content of a file that is neither empty nor beyond `limit`."""
    try:
        with _opener(path)(path, "rb") as file:
            known_size = os.fstat(file.fileno()).st_size if _opener(path) is open else 0
            data: bytes = file.read(min(limit, known_size or _READ_WITHOUT_MEASURING))
            if file.peek(1):
                file.seek(limit)  # measures a compressed file without holding it
                if file.read(1):
                    raise InputError(f"{path}: the content is larger than the limit of {limit:,} bytes")
                file.seek(0)
                data = file.read()
    except EOFError:
        raise InputError(f"{path}: the compressed file is cut off") from None
    except (OSError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', None) or error}") from None
    if not data or data.isspace():
        raise InputError(f"{path}: the file is empty")
    return data


def decode(data: bytes, path: PathLike) -> str:
    """UTF-8 text, with or without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text; save the file with the UTF-8 encoding"
        ) from None


def read_text(path: PathLike) -> str:
    """The text of a file, which may be compressed."""
    return decode(read_bytes(path), path)


def stretches(text: str, blanks: str = "") -> Iterator[tuple[int, int, int]]:
    """The first line number, start and end of each part of `text` between long runs of blank lines.

    Those may hold white space and `blanks`. Passing over them in one step keeps a padded file as quick as a plain one.
    """
    blank, position, line = rf"[ \t\r\n{blanks}]", 0, 1
    for run in re.finditer(rf"{blank}(?<!{blank}{{2}}){blank}{{{_LONG_RUN},}}+", text):
        breaks = [place for end in "\n\r" if (place := text.find(end, *run.span())) >= 0]
        if breaks:
            first = min(breaks) + (2 if text.startswith("\r\n", min(breaks)) else 1)
            last = max(text.rfind(end, *run.span()) for end in "\n\r") + 1
            yield line, position, first
            line += _count_lines(text, position, last)
            position = last
    yield line, position, len(text)


def _count_lines(text: str, start: int, end: int) -> int:
    returns = text.count("\r", start, end)
    return text.count("\n", start, end) + (returns and returns - text.count("\r\n", start, end))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    for first, start, end in stretches(text):
        lines = enumerate(io.StringIO(text[start:end], newline=None), first)
        yield from ((number, line) for number, line in lines if not line.isspace())


@contextmanager
def writing(path: PathLike) -> Iterator[IO[str]]:
    """A text file that replaces `path` only once it is complete, and keeps its permissions."""
    is_device = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path) if is_device else Path(path).resolve()
    draft = target if is_device else target.with_name(f".exactssp-{os.urandom(6).hex()}.part")
    _drafts.update([] if is_device else [draft])
    try:
        if not is_device and target.exists():
            draft.touch(0o600)  # the old file may be private
        with _opener(path)(draft, "wt", encoding="utf-8", newline="") as file:
            yield file
        if not is_device:
            _copy_permissions(target, draft)
            draft.replace(target)
    except (OSError, UnicodeEncodeError) as error:
        raise InputError(f"{path}: cannot write it: {getattr(error, 'strerror', None) or error}") from None
    finally:
        if not is_device:
            _discard(draft)


def _copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the group, owner and mode of `old`, as far as that exists and the system allows it."""
    with suppress(FileNotFoundError, PermissionError):
        status = old.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(new, -1, status.st_gid)
                os.chown(new, status.st_uid, -1)
        new.chmod(stat.S_IMODE(status.st_mode))


def _discard(draft: Path) -> None:
    _drafts.discard(draft)
    with suppress(OSError):
        draft.unlink()


def discard_drafts() -> None:
    """Remove the unfinished files of a process that is about to end abruptly."""
    for draft in list(_drafts):
        _discard(draft)
