#!/usr/bin/env python3
"""The runner fails when a case does not hold. Usage: run_cases_test.py PROGRAM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER = Path(__file__).with_name("run_cases.py")
HEADER = ".version 7.0\n.target sm_80\n.address_size 64\n"
# Each thread stores 7 at one address, on line 9.
KERNEL = HEADER + """.entry k(.param .u64 p) {
  .reg .u64 %rd;
  .reg .u32 %r;
  ld.param.u64 %rd, [p];
  mov.u32 %r, 7;
  st.global.u32 [%rd], %r;
}
"""
FAULT = {"exit": 3, "kind": "out-of-bounds", "line": 9, "mentions": ["NULL Pointer"], "report": {"warnings": []}}


class RunnerTest(unittest.TestCase):
    program: str

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.group = Path(scratch.name)
        self.case = self.group / "sample"

    def write_case(self, argument: object = "x", expected: int | None = 7, threads: int = 1, ptx: str = KERNEL) -> None:
        self.case.mkdir(exist_ok=True)
        (self.case / "k.ptx").write_text(ptx)
        launch: dict[str, object] = {
            "module": "k.ptx",
            "buffers": {"x": {"type": "u32", "count": 1}},
            "launches": [{"kernel": "k", "block": threads, "args": [argument]}],
        }
        if expected is not None:
            launch["expect"] = {"x": {"type": "u32", "values": [expected]}}
        (self.case / "launch.json").write_text(json.dumps(launch))

    def write_outcome(self, outcome: object) -> None:
        (self.case / "outcome.json").write_text(json.dumps(outcome))

    def assert_ends(self, exit_code: int, text: str, folder: Path | None = None) -> None:
        command = [sys.executable, str(RUNNER), "--program", self.program, str(folder or self.group)]
        process = subprocess.run(command, capture_output=True, text=True)
        self.assertIn(text, process.stdout, process.stderr)
        self.assertEqual(process.returncode, exit_code)

    def assert_fault_fails(self, change: dict[str, object], text: str) -> None:
        self.write_case(argument=0)
        self.write_outcome(FAULT | change)
        self.assert_ends(1, text)

    def test_a_correct_kernel_passes_in_its_group_and_alone(self) -> None:
        self.write_case()
        self.assert_ends(0, "1 passed, 0 failed")
        self.assert_ends(0, "1 passed, 0 failed", self.case)

    def test_a_fault_that_is_described_rightly_passes(self) -> None:
        self.write_case(argument=0)
        self.write_outcome([FAULT, {"exit": [1, 3]}])
        self.assert_ends(0, "1 passed, 0 failed")

    def test_a_wrong_buffer_fails(self) -> None:
        self.write_case(expected=8)
        self.assert_ends(1, "the exit code is 1, not 0")

    def test_a_case_that_expects_nothing_fails(self) -> None:
        self.write_case(expected=None)
        self.assert_ends(1, "neither an outcome.json nor an 'expect'")

    def test_a_race_fails_even_if_the_buffers_are_right(self) -> None:
        self.write_case(threads=2, ptx=KERNEL.replace("mov.u32 %r, 7;", "ld.global.u32 %r, [%rd]; or.b32 %r, %r, 7;"))
        self.assert_ends(1, "--sanitize\n  the exit code is 3")

    def test_a_wrong_exit_code_fails(self) -> None:
        self.assert_fault_fails({"exit": 2}, "the exit code is 3, not 2")
        self.assert_fault_fails({"exit": [0, 4]}, "the exit code is 3, not [0, 4]")

    def test_a_wrong_kind_fails(self) -> None:
        self.assert_fault_fails({"kind": "trap"}, 'error.kind is "out-of-bounds", not "trap"')

    def test_a_wrong_line_fails(self) -> None:
        self.assert_fault_fails({"line": 8}, "error.line is 9, not 8")

    def test_a_missing_mention_fails(self) -> None:
        self.assert_fault_fails({"mentions": ["null", "sample"]}, "does not mention 'sample'")

    def test_a_wrong_report_fails(self) -> None:
        self.assert_fault_fails({"report": {"launches": [{"kernel": "l"}]}}, 'report.launches[0].kernel is "k", not "l"')
        self.assert_fault_fails({"report": {"warnings": [{}]}}, "report.warnings has 0 items, not 1")
        self.assert_fault_fails({"report": {"absent": None}}, "report has no key 'absent'")

    def test_a_misspelt_key_fails(self) -> None:
        self.assert_fault_fails({"lien": 9}, "unknown key 'lien'")

    def test_every_outcome_of_a_list_must_hold(self) -> None:
        self.write_case(argument=0)
        self.write_outcome([FAULT, {"exit": 0}])
        self.assert_ends(1, "the exit code is 3, not 0")
        self.write_outcome([])
        self.assert_ends(1, "lists no outcome")

    def test_a_written_file_must_have_the_stored_bytes(self) -> None:
        self.write_case()
        saving = {"args": ["run", "launch.json", "--save", "out"], "exit": 0, "files": {"out/x.bin": "want.bin"}}
        self.write_outcome(saving)
        (self.case / "want.bin").write_bytes(b"\7\0\0\0")
        self.assert_ends(0, "1 passed")
        self.assertFalse((self.case / "out").exists())
        (self.case / "want.bin").write_bytes(b"\6\0\0\0")
        self.assert_ends(1, "out/x.bin differs from want.bin")
        self.write_outcome(saving | {"files": {"want.bin": "want.bin"}})
        self.assert_ends(1, "want.bin was not written")

    def test_an_empty_or_missing_group_fails(self) -> None:
        self.assert_ends(1, "there is no case in")
        self.assert_ends(1, "there is no case in", self.group / "missing")

    def test_a_folder_that_is_no_case_fails_its_group(self) -> None:
        self.write_case()
        (self.group / "misnamed").mkdir()
        self.assert_ends(1, "misnamed")


if __name__ == "__main__":
    RunnerTest.program = sys.argv.pop(1)
    unittest.main()
