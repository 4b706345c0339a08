"""The pages of the manual, and their examples."""

import re

from tests.support.packages import ROOT

PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def page(name):
    return PAGES[name].read_text(encoding="utf-8")


def examples(name, language):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page(name))
    return [text for found, text in blocks if found == language]
