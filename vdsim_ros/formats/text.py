"""Text as editors and spreadsheets save it."""

import codecs
import re
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors

MEGABYTE = 2**20
MAX_TEXT, MAX_LINE = 32 * MEGABYTE, 100_000
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_file(path: Path, limit: int) -> None:
    """Refuse what is not a readable file of at most `limit` bytes."""
    with file_errors(path):
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
        path.open("rb").close()


def read_text(path: Path, limit: int = MAX_TEXT) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ending and with or without a BOM."""
    check_file(path, limit)
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    if "\r" in text:
        text = re.sub(r"(?<!\r)\r+\n", "\n", text).replace("\r", "\n")
    return text.removesuffix("\x1a")


def split_lines(path: Path, text: str, most: int) -> list[tuple[int, str]]:
    """A table's lines with their numbers, less the blank ones."""
    if text.count("\n") > most:
        raise InputError(f"{path}: more than the limit of {most} lines")
    lines = [each for each in enumerate(text.split("\n"), 1) if each[1].strip(' \t,;"')]
    for number, line in lines:
        if len(line) > MAX_LINE:
            raise InputError(f"{path}:{number}: longer than the limit of {MAX_LINE} characters")
    return lines
