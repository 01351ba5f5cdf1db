#!/usr/bin/env python3
"""Runs cases that are folders of files, as README.md describes them."""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
STATUS_BY_EXIT_CODE = {0: "ok", 1: "mismatch", 2: "error", 3: "fault", 4: "inconclusive"}
OUTCOME_KEYS = {"note", "args", "exit", "kind", "line", "mentions", "report", "files"}
RUN = ["run", "launch.json"]
# Low enough to make the larger kernels spill.
CAP = 24
ALLOCATIONS: list[list[str]] = [[], ["--spill-to", "shared"], ["--allocator", "linear-scan"]]
# Ample for a build with sanitizers.
TIMEOUT_SECONDS = 600


class Failure(Exception):
    """A case is malformed, or did not end as it should."""


class Ending(NamedTuple):
    args: list[str]
    exit_code: int
    report: dict[str, Any]


def run(program: Path, args: list[str], folder: Path) -> Ending:
    try:
        process = subprocess.run([program, args[0], "--json", *args[1:]], cwd=folder, stdin=subprocess.DEVNULL,
                                 capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"ptxemu {shlex.join(args)}: still running after {TIMEOUT_SECONDS} s") from None
    try:
        return Ending(args, process.returncode, json.loads(process.stdout))
    except ValueError:
        errors = process.stderr.decode(errors="replace")
        raise Failure(f"ptxemu {shlex.join(args)}: exit code {process.returncode}, and no JSON\n{errors}") from None


def differences(got: Any, want: Any, path: str) -> Iterator[str]:
    """Where `got` is not `want`. Its objects may have more keys."""
    if isinstance(want, dict) and isinstance(got, dict):
        for key in want:
            if key in got:
                yield from differences(got[key], want[key], f"{path}.{key}")
            else:
                yield f"{path} has no key '{key}'"
    elif isinstance(want, list) and isinstance(got, list):
        if len(got) != len(want):
            yield f"{path} has {len(got)} items, not {len(want)}"
        for index, (got_item, wanted_item) in enumerate(zip(got, want)):
            yield from differences(got_item, wanted_item, f"{path}[{index}]")
    elif got != want:
        yield f"{path} is {json.dumps(got)}, not {json.dumps(want)}"


def problems(ending: Ending, outcome: dict[str, Any], folder: Path) -> Iterator[str]:
    error = ending.report.get("error", {})
    message = error.get("message", "")
    codes = outcome["exit"] if isinstance(outcome["exit"], list) else [outcome["exit"]]
    if ending.exit_code not in codes:
        yield f"the exit code is {ending.exit_code}, not {outcome['exit']}: {message}"
        return
    yield from differences(ending.report, {"status": STATUS_BY_EXIT_CODE.get(ending.exit_code)}, "report")
    yield from differences(error, {key: outcome[key] for key in ("kind", "line") if key in outcome}, "error")
    for word in outcome.get("mentions", []):
        if word.lower() not in message.lower():
            yield f"the message does not mention '{word}': {message}"
    yield from differences(ending.report, outcome.get("report", {}), "report")
    for written, stored in outcome.get("files", {}).items():
        if not (folder / written).is_file():
            yield f"{written} was not written"
        elif written.endswith(".json"):
            yield from differences(json.loads((folder / written).read_text()), json.loads((folder / stored).read_text()), written)
        elif (folder / written).read_bytes() != (folder / stored).read_bytes():
            yield f"{written} differs from {stored}"


def require(ending: Ending, outcome: dict[str, Any], folder: Path) -> None:
    if found := list(problems(ending, outcome, folder)):
        raise Failure("\n  ".join([f"ptxemu {shlex.join(ending.args)}", *found]))


def check_outcomes(program: Path, folder: Path) -> None:
    stated = json.loads((folder / "outcome.json").read_text())
    outcomes = stated if isinstance(stated, list) else [stated]
    if not outcomes:
        raise Failure("outcome.json lists no outcome")
    for outcome in outcomes:
        if unknown := sorted(outcome.keys() - OUTCOME_KEYS):
            raise Failure(f"outcome.json has the unknown key '{unknown[0]}'")
        if "exit" not in outcome:
            raise Failure("outcome.json needs the key 'exit'")
        # Otherwise the comparison would hold even if the command wrote nothing.
        for written in outcome.get("files", {}):
            (folder / written).unlink(missing_ok=True)
        require(run(program, outcome.get("args", RUN), folder), outcome, folder)


def check_correct_kernel(program: Path, folder: Path) -> None:
    """It gives what its launch file expects: as it is, under the sanitizer, and after allocation."""
    if '"expect"' not in (folder / "launch.json").read_text():
        raise Failure("the case has neither an outcome.json nor an 'expect' in its launch file")
    success = {"exit": 0}
    require(run(program, RUN, folder), success, folder)
    require(run(program, [*RUN, "--sanitize"], folder), success, folder)
    for flags in ALLOCATIONS:
        verify = ["verify", "launch.json", *flags, "--maxreg"]
        verified = run(program, [*verify, str(CAP)], folder)
        # The operands of one matrix instruction may need more.
        if least := verified.report.get("least_maxreg"):
            verified = run(program, [*verify, str(least)], folder)
        require(verified, success, folder)


def check(program: Path, case: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # In a copy, what a command writes stays out of the repository, and the case's name out of its messages.
        folder = Path(shutil.copytree(case, Path(scratch, "case")))
        if (folder / "outcome.json").exists():
            check_outcomes(program, folder)
        else:
            check_correct_kernel(program, folder)


def is_case(folder: Path) -> bool:
    return (folder / "launch.json").exists() or (folder / "outcome.json").exists()


def cases_in(folder: Path) -> list[Path]:
    """A folder that holds no case is an error, so that a misnamed file cannot turn a case off."""
    if is_case(folder):
        return [folder]
    children = sorted(child for child in folder.glob("*") if child.is_dir() and child.name != "__pycache__")
    if not children:
        raise Failure(f"there is no case in {folder}")
    return [case for child in children for case in cases_in(child)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="a case, or a folder of cases")
    parser.add_argument("--program", type=Path, default=ROOT / "build/ptxemu", help="default: build/ptxemu")
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"there is no {arguments.program}; build it, or give --program")
    try:
        cases = [case for folder in arguments.folders for case in cases_in(folder)]
    except Failure as failure:
        print(f"FAIL: {failure}")
        return 1
    failed = 0
    for case in cases:
        try:
            check(arguments.program.resolve(), case)
        except (Failure, OSError, json.JSONDecodeError) as failure:
            print(f"FAIL {case}: {failure}", flush=True)
            failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
