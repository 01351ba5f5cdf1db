#!/usr/bin/env python3
"""Checks what the manual refers to: its links and paths exist, and it has the program's flags and no others."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True

from markdown import ROOT, Page, links_in  # noqa: E402

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def broken_links(page: Page) -> Iterator[str]:
    for link in links_in(page.prose):
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        if not target.exists() or (anchor and anchor not in Page(target).anchors()):
            yield f"{page.path.name}: the link to {link} leads nowhere"


def missing_paths(page: Page, root: Path) -> Iterator[str]:
    """A code span is taken for a path if it begins with one of the repository's folders. It may omit a suffix."""
    for span in page.code_spans():
        match = re.fullmatch(r"([\w.]+)/[\w./-]*", span)
        if match and match[1] not in ("build", ".", "..") and (root / match[1]).is_dir():
            if not (root / span).exists() and not any(root.glob(f"{span}.*")):
                yield f"{page.path.name}: there is no {span}"


def unlisted_pages(readme: Page, pages: list[Page]) -> Iterator[str]:
    listed = {readme.path.parent / link for link in links_in(readme.prose)}
    return (f"{readme.path.name}: no link to {page.path.name}" for page in pages if page.path not in listed)


def flags_by_command(program: Path) -> dict[str, set[str]]:
    def help_of(*words: str) -> str:
        return subprocess.run([program, *words, "--help"], capture_output=True, encoding="utf-8", check=True).stdout

    listing = help_of().partition("Commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    if not commands:
        raise ValueError("--help lists no commands")
    return {command: set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", help_of(command), re.MULTILINE))
            for command in commands}


def flag_mismatches(index: Page, flags: dict[str, set[str]]) -> Iterator[str]:
    """A command's flags stand in the index, or in the pages that its rows there link."""
    known = set().union(*flags.values())
    for command, own in flags.items():
        rows = re.findall(rf"^\| \[`{command}\b.*", index.prose, re.MULTILINE)
        if not rows:
            yield f"{index.path.name}: no row for {command}"
        linked = {index.path.parent / link.partition("#")[0] for link in links_in("".join(rows))}
        pages = [index, *(Page(path) for path in linked if path.is_file())]
        documented = {flag for page in pages for span in page.code_spans() for flag in FLAG.findall(span)}
        for flag in sorted(own - documented):
            yield f"{index.path.name}: {command} {flag} is not documented"
        for page in pages:
            first_cells = "".join(re.findall(r"^\| `-[^|]*", page.prose, re.MULTILINE))
            for flag in sorted(set(FLAG.findall(first_cells)) - known):
                yield f"{page.path.name}: no command has {flag}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds ptxemu")
    program = parser.parse_args().build / "ptxemu"

    readme = Page(ROOT / "README.md")
    pages = [Page(path) for path in sorted(ROOT.glob("docs/*.md"))]
    problems = {*unlisted_pages(readme, pages),
                *flag_mismatches(Page(ROOT / "docs/commands.md"), flags_by_command(program))}
    for page in [readme, *pages]:
        problems.update(broken_links(page), missing_paths(page, ROOT))
    for problem in sorted(problems):
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
