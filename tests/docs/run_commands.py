#!/usr/bin/env python3
"""Runs the commands of a page of the manual, and holds them to what it shows. README.md has the conventions."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True

from markdown import ROOT, Block, Page  # noqa: E402

SKIPPED = 77

# Any other need is a program on the PATH.
PROBES = {
    "cuda": "test -e build/lib/ptxemu/libcuda.so.1",
    "gpu": "nvidia-smi --list-gpus",
    "numpy": "python3 -c 'import numpy'",
    "nvcc": "nvcc --version | grep -q 'release 13'",
    "pandas": "python3 -c 'import pandas'",
    "ptxas": "ptxas --version | grep -q 'release 13.0'",
}


@dataclass
class Command:
    line: int
    text: list[str]
    shown: list[str] | None  # None where the page leaves its output out

    def goes_on(self) -> bool:
        here_document = re.search(r"<<'?(\w+)", self.text[0])
        return self.text[-1] != here_document[1] if here_document else self.text[-1].endswith(("\\", "|"))

    def exit_code(self) -> int:
        comment = re.search(r"# exits (\d+)", self.text[-1])
        return int(comment[1]) if comment else 0


def commands_of(block: Block) -> list[Command]:
    commands: list[Command] = []
    for number, line in enumerate(block.lines, block.first_line):
        if commands and commands[-1].goes_on():
            commands[-1].text.append(line)
        elif block.language == "sh":
            if line.strip() and not line.startswith("#"):
                commands.append(Command(number, [line], None))
        elif line.startswith("$ "):
            commands.append(Command(number, [line[2:]], []))
        elif commands and commands[-1].shown is not None:
            commands[-1].shown.append(line)
        else:
            raise ValueError(f"line {number}: a console block must begin with '$ '")
    return commands


def shows(shown: list[str], printed: list[str]) -> bool:
    """A line `...` stands for any lines, and `...` within a line for any text."""
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
                      for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


@dataclass
class Session:
    """A reader who follows one page from top to bottom, in a folder with the examples and the build."""

    folder: Path
    passed: int = 0
    skips: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    corrections: list[tuple[slice, list[str]]] = field(default_factory=list)

    def shell(self, command: str) -> tuple[int, list[str]]:
        environment = os.environ | {"PATH": f"{self.folder / 'build'}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"}
        result = subprocess.run(["bash", "-ec", command], cwd=self.folder, env=environment, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace",
                                check=False)
        return result.returncode, [line.rstrip() for line in result.stdout.splitlines()]

    def has(self, need: str) -> bool:
        return self.shell(PROBES.get(need, f"command -v {need}"))[0] == 0

    def run(self, command: Command) -> None:
        exit_code, printed = self.shell("\n".join(command.text))
        if exit_code != command.exit_code():
            problem = f"exits with {exit_code}, not {command.exit_code()}"
        elif command.shown is not None and not shows(command.shown, printed):
            problem = "prints something else"
            if not any("..." in line for line in command.shown):
                start = command.line - 1 + len(command.text)
                self.corrections.append((slice(start, start + len(command.shown)), printed))
        else:
            self.passed += 1
            return
        self.failures.append("\n".join([f"line {command.line}: {command.text[0]}", f"{problem}:", *printed]))

    def follow(self, block: Block) -> None:
        keyword, _, rest = block.remark.partition(": ")
        if keyword == "file":
            (self.folder / rest).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / rest).write_text("\n".join(block.lines) + "\n", encoding="utf-8")
        elif keyword == "not run" and rest:
            print(f"line {block.first_line}: not run: {rest}")
        elif keyword not in ("", "needs") or block.language in ("bash", "shell"):
            raise ValueError(f"line {block.first_line}: tests/docs/README.md knows no such block")
        elif missing := [need for need in rest.split() if not self.has(need)]:
            self.skips.append(f"line {block.first_line}: skipped, for lack of {' and '.join(missing)}")
        elif block.language in ("sh", "console"):
            for command in commands_of(block):
                self.run(command)


def follow(page: Page, build: Path) -> Session:
    with tempfile.TemporaryDirectory(prefix="ptxemu-docs-") as scratch:
        session = Session(Path(scratch))
        shutil.copytree(ROOT / "examples", session.folder / "examples")
        (session.folder / "build").symlink_to(build.resolve())
        for block in page.blocks():
            session.follow(block)
    return session


def correct(page: Page, corrections: list[tuple[slice, list[str]]]) -> None:
    lines = page.text.splitlines()
    for place, printed in reversed(corrections):
        lines[place] = printed
    page.path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds ptxemu")
    parser.add_argument("page", type=Path)
    parser.add_argument("--update", action="store_true", help="rewrite the output that is shown without '...'")
    arguments = parser.parse_args()
    if not (arguments.build / "ptxemu").is_file():
        parser.error(f"there is no ptxemu in {arguments.build}")

    page = Page(arguments.page)
    session = follow(page, arguments.build)
    for message in session.skips + session.failures:
        print(message)
    print(f"{page.path}: {session.passed} commands passed, and {len(session.failures)} failed")
    if arguments.update and session.corrections:
        correct(page, session.corrections)
        print(f"rewrote the output of {len(session.corrections)}")
    return 1 if session.failures else SKIPPED if session.skips else 0


if __name__ == "__main__":
    sys.exit(main())
