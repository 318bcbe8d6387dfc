"""Reading text files in the encodings and line endings that editors and spreadsheets write."""

import math
import re
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors

MEGABYTE = 2**20
MAX_TEXT = 32 * MEGABYTE
"""The largest text file in bytes, unless its reader sets another limit."""
MAX_LINE = 100_000
"""The longest line of a table, in characters."""
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""Matches a character that XML does not allow."""

_CODECS = {
    "utf_16": "utf_16",
    "utf_16_le": "utf_16_le",
    "utf_16_be": "utf_16_be",
    "utf_8": "utf_8_sig",
    "latin_1": "cp1252",
}
"""The candidate encodings, the preferred one first, each with the codec that reads it.

Any bytes are valid Latin-1. It stands for Windows-1252, whose five undefined bytes become U+FFFD.
"""
_DOS_END_OF_FILE = "\x1a"


def check_file(path: Path, limit: int) -> None:
    """Raise `InputError` unless the path is a readable file of at most `limit` bytes."""
    with file_errors(path):
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
        path.open("rb").close()


def _decode(data: bytes) -> str:
    """Return the bytes as text, in the first of the candidate encodings that fits them."""
    import charset_normalizer

    # The library's own ranking is made for prose. It takes short lines in Windows-1252 for UTF-16
    # and rejects tables as noise, so both thresholds are off and it only lists what is valid.
    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=list(_CODECS),
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
    )
    valid = {encoding for match in matches for encoding in match.could_be_from_charset}
    del matches  # they hold a decoded copy of the file
    # Nearly any even number of bytes is valid UTF-16, so without a BOM the first character must
    # be one of Latin-1.
    valid -= {name for name in ("utf_16_le", "utf_16_be") if data[:2].decode(name, "replace") > "ÿ"}
    encoding = min(valid, key=list(_CODECS).index)
    return data.decode(_CODECS[encoding], errors="replace")


def read_text(path: Path, limit: int = MAX_TEXT) -> str:
    """Return the text of a file of at most `limit` bytes, with every line ending as a line feed.

    The file may be in UTF-8, UTF-16 or Windows-1252, with or without a byte order mark (BOM).
    """
    check_file(path, limit)
    text = _decode(path.read_bytes())
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    if "\r" in text:
        text = re.sub(r"(?<!\r)\r+\n", "\n", text).replace("\r", "\n")
    return text.removesuffix(_DOS_END_OF_FILE)


def split_lines(path: Path, text: str, most: int) -> list[tuple[int, str]]:
    """Return the number and text of each line of a table that is not blank.

    A line of only delimiters and quotes counts as blank. More than `most` lines are refused.
    """
    if text.count("\n") > most:
        raise InputError(f"{path}: more than the limit of {most} lines")
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip(' \t,;"')]
    for number, line in lines:
        if len(line) > MAX_LINE:
            raise InputError(f"{path}:{number}: longer than the limit of {MAX_LINE} characters")
    return lines
