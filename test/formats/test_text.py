"""Text files read to the same characters in every encoding, and binary files are refused."""

import codecs
import gzip
import struct

import pytest
from charset_normalizer.constant import TOO_BIG_SEQUENCE

from vdsim_ros.errors import InputError
from vdsim_ros.formats.text import read_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.fixture
def read(tmp_path):
    def read_bytes(data):
        path = tmp_path / "file.txt"
        path.write_bytes(data)
        return read_text(path)

    return read_bytes


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "1",
        "1,20",
        "0 0\n1 1\n" * 500,
        "Bush hid the facts",  # as ASCII, its bytes are also plausible Chinese in UTF-16
        "°",
        " [°]",
        "5 °C",
        "²…µ5 °C…é€",
        "°fleet:\n…",
        "t;a\ns;m/s²\n0;1,5 €\n",
        "$-----!#%&/()-----$\n",
        "# coding: latin_1\nname: Müller\n",
        '<?xml version="1.0" encoding="utf-16"?><é/>',
    ],
    ids=lambda text: text[:12],
)
def test_western_text_reads_the_same_in_every_encoding(read, text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["|-|🚗|\n", "# 一\n", "#" + "试验车辆的参数" * 9, "# шина\nx: 1"])
def test_other_scripts_read_the_same_in_every_unicode_encoding(read, text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_begin_with_any_character(read, encoding):
    assert read("🚗|-|-|\n".encode(encoding)) == "🚗|-|-|\n"


def test_a_big_endian_byte_order_mark_is_dropped(read):
    assert read(codecs.BOM_UTF16_BE + "轮胎".encode("utf-16-be")) == "轮胎"


def test_a_byte_that_windows_1252_lacks_spoils_no_other_character(read):
    assert read(b"# \x81 5 \x80\x85\n") == "# \ufffd 5 €…\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_the_last_character_of_a_large_file_decides_its_encoding(read, encoding):
    text = "1.5,2.5\n" * (TOO_BIG_SEQUENCE // 8) + "1°"  # the library only samples such a file
    same = read(text.encode(encoding)) == text
    assert same


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_line_endings_and_the_dos_end_mark_are_tidied(read, encoding):
    assert read("a\r\nb\rc\r\r\n°\n\x1a".encode(encoding)) == "a\nb\nc\n°\n"


@pytest.mark.parametrize(
    "data",
    [
        bytes(8),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        gzip.compress(b"x,y\n", mtime=0),
        struct.pack("<2f", 0.1, 1.0),
        b"x,y\n1,\x002\n3,4\n\n",
        "x,y\n".encode("utf-32"),
        "x,y\n".encode("utf-16")[:-1],
    ],
    ids=["zeros", "png", "gzip", "floats", "one NUL", "utf-32", "cut-off utf-16"],
)
def test_a_binary_file_is_refused(read, data):
    with pytest.raises(InputError, match="not a text file"):
        read(data)
