"""XML is read with its line numbers, in any usual encoding, and never expands an entity."""

import pytest

from vdsim_ros import InputError
from vdsim_ros.formats.xml_file import read_xml


def read(folder, text, encoding="utf-8", limit=2**20):
    (folder / "a.xml").write_bytes(text.encode(encoding))
    return read_xml(folder / "a.xml", limit)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_and_lines_do_not_depend_on_how_the_file_was_saved(tmp_path, encoding, newline):
    lines = (
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<a><!-- -->",
        '<b><c n="Stra\xdfe &amp;"/></b></a>',
    )
    found = read(tmp_path, newline.join(lines), encoding).first("b", "c")
    assert (found.text("n"), found.line) == ("Stra\xdfe &", 3)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('<!DOCTYPE a [\n<!ENTITY e "x">]><a n="&e;"/>', ":2: XML entities are not expanded"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "b.xml">]><a>&e;</a>', ":1: XML entities are not"),
        ('<!DOCTYPE a SYSTEM "b.dtd"><a/>', ":1: XML entities are not"),
        ("<a>" * 101 + "</a>" * 101, ":1: <a>: more than the limit of 100 levels"),
        ("<a>\n<b></a>", ":2: not valid XML: mismatched tag"),
        ("", ":1: not valid XML"),
    ],
    ids=range(6),
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=f"a.xml{problem}"):
        read(tmp_path, text)


def test_a_file_past_its_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        read(tmp_path, "<a/>" + " " * 2**20)


@pytest.mark.parametrize("written", ["inf", "nan", "1,5", ""])
def test_a_number_must_be_finite(tmp_path, written):
    element = read(tmp_path, f'<a good=" 1e1 " bad="{written}"/>')
    assert (element.number("good"), element.number("absent", 2)) == (10, 2)
    with pytest.raises(InputError, match=r"a\.xml:1: <a>: bad: expected a number"):
        element.number("bad", 2)
    with pytest.raises(InputError, match="the attribute absent is missing"):
        element.number("absent")
