"""A page of the manual as data: its fenced blocks, headings, links and code spans."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

FENCED = re.compile(r"^(?: *<!-- (?P<remark>[^\n]*) -->\n)?(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
                    re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Block:
    language: str
    remark: str  # the comment just above its fence
    first_line: int  # of its text, from 1
    lines: list[str]


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.prose = FENCED.sub("", self.text)

    def blocks(self) -> list[Block]:
        return [Block(match["language"], match["remark"] or "", self.text.count("\n", 0, match.start("text")) + 1,
                      [line.removeprefix(match["indent"]) for line in match["text"].splitlines()])
                for match in FENCED.finditer(self.text)]

    def anchors(self) -> set[str]:
        """Those that GitHub gives the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
        return {slug + (f"-{i}" if i else "") for slug, count in slugs.items() for i in range(count)}

    def code_spans(self) -> list[str]:
        return CODE_SPAN.findall(self.prose)


def links_in(prose: str) -> list[str]:
    """The targets of links and pictures within the repository."""
    targets = re.findall(r"\]\(([^)\s]+)\)", CODE_SPAN.sub("", prose))
    return [target for target in targets if "://" not in target]
