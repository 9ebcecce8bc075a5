"""Reading and writing whole files, compressed if their names end in .xz or .gz."""

import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from exactssp.core.errors import InputError

PathLike = str | os.PathLike[str]

MAX_BYTES = 2**30
_READ_WITHOUT_MEASURING = 2**27
_COMPRESSED: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open}
_drafts: set[Path] = set()


def extension(path: PathLike) -> str:
    """The extension that names the format: ".drn" for "a.DRN.xz"."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix


def _opener(path: PathLike) -> Any:
    return _COMPRESSED.get(Path(path).suffix.lower(), open)


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    """The decompressed content of a file that is neither empty nor beyond `limit`."""
    try:
        with _opener(path)(path, "rb") as file:
            data: bytes = file.read(min(limit, _READ_WITHOUT_MEASURING))
            if file.peek(1):
                file.seek(limit)  # measures a compressed file without holding it
                if file.read(1):
                    raise InputError(f"{path}: the content is larger than the limit of {limit:,} bytes")
                file.seek(len(data))
                data += file.read()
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


@contextmanager
def writing(path: PathLike) -> Iterator[IO[str]]:
    """A text file that replaces `path` only once it is complete."""
    is_device = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path) if is_device else Path(path).resolve()
    draft = target if is_device else target.with_name(f".exactssp-{os.urandom(6).hex()}.part")
    _drafts.update([] if is_device else [draft])
    try:
        with _opener(path)(draft, "wt", encoding="utf-8", newline="") as file:
            yield file
        if not is_device:
            draft.replace(target)
    except (OSError, UnicodeEncodeError) as error:
        raise InputError(f"{path}: cannot write it: {getattr(error, 'strerror', None) or error}") from None
    finally:
        if not is_device:
            _discard(draft)


def _discard(draft: Path) -> None:
    _drafts.discard(draft)
    with suppress(OSError):
        draft.unlink()


def discard_drafts() -> None:
    """Remove the unfinished files of a process that is about to end abruptly."""
    for draft in list(_drafts):
        _discard(draft)
