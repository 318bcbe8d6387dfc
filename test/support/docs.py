"""The examples in the docs."""

import re

from support.driving import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(language, pages=PAGES):
    found = [re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S) for page in pages]
    return [block for each in found for block in each]
