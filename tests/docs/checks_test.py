"""The checks of the manual notice each way in which a page can be wrong."""

import tempfile
import unittest
from pathlib import Path

from check_references import broken_links, flag_mismatches, missing_paths, unlisted_pages
from markdown import Page
from run_commands import Session, correct, follow


class WithPages(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def page(self, text: str, name: str = "page.md") -> Page:
        (self.folder / name).write_text(text, encoding="utf-8")
        return Page(self.folder / name)


class Commands(WithPages):
    def follow(self, text: str) -> Session:
        return follow(self.page(text), self.folder)

    def tally(self, language: str, text: str) -> tuple[int, int]:
        session = self.follow(f"```{language}\n{text}\n```\n")
        return session.passed, len(session.failures)

    def test_each_must_exit_as_its_comment_says(self) -> None:
        self.assertEqual(self.tally("sh", "true\nfalse\ntrue"), (2, 1))
        self.assertEqual(self.tally("sh", "exit 3  # exits 3"), (1, 0))
        self.assertEqual(self.tally("sh", "true  # exits 3"), (0, 1))

    def test_all_of_the_output_must_be_shown(self) -> None:
        self.assertEqual(self.tally("console", "$ echo 1; echo 2 >&2\n1\n2"), (1, 0))
        for shown in ("", "\n1", "\n2", "\n1\n3", "\n1\n2\n3", "\n.\n."):
            self.assertEqual(self.tally("console", "$ seq 2" + shown), (0, 1), shown)

    def test_dots_stand_for_lines_or_for_part_of_one(self) -> None:
        self.assertEqual(self.tally("console", "$ seq 100\n1\n...\n1...0"), (1, 0))
        self.assertEqual(self.tally("console", "$ seq 100\n1...100"), (0, 1))
        self.assertEqual(self.tally("console", "$ seq 100\n...\n99"), (0, 1))

    def test_one_may_span_lines(self) -> None:
        self.assertEqual(self.tally("console", "$ echo a \\\n b |\n cat\na b\n$ cat <<'EOF'\nc\nEOF\nc"), (2, 0))

    def test_they_see_the_examples_and_earlier_files(self) -> None:
        session = self.follow("<!-- file: a.txt -->\n```text\nsaxpy\n```\n```sh\ntest -d examples/$(cat a.txt)\n```\n")
        self.assertEqual((session.passed, session.failures), (1, []))

    def test_a_missing_need_is_reported(self) -> None:
        session = self.follow("<!-- needs: bash no-such-tool -->\n```sh\nfalse\n```\n")
        self.assertEqual((session.skips, session.failures), (["line 3: skipped, for lack of no-such-tool"], []))
        self.assertEqual(self.follow("<!-- needs: bash -->\n```sh\ntrue\n```\n").passed, 1)

    def test_leaving_one_out_takes_a_reason(self) -> None:
        self.assertEqual(self.follow("<!-- not run: it fails -->\n```sh\nfalse\n```\n").failures, [])
        for opening in ("<!-- not run -->\n```sh", "<!-- need: nvcc -->\n```sh", "```bash"):
            with self.assertRaises(ValueError):
                self.follow(opening + "\nfalse\n```\n")

    def test_an_update_rewrites_only_whole_outputs(self) -> None:
        page = self.page("```console\n$ seq 2\nold\n$ seq 3\n...\nold\n$ echo new\n```\n")
        correct(page, follow(page, self.folder).corrections)
        self.assertEqual(Page(page.path).text, "```console\n$ seq 2\n1\n2\n$ seq 3\n...\nold\n$ echo new\nnew\n```\n")


class References(WithPages):
    def test_a_link_needs_its_file_and_its_heading(self) -> None:
        self.page("# `--save`, and more\n```sh\n# a comment\n```\n", "b.md")
        page = self.page("# Top\n[1](#top) [2](b.md#--save-and-more) `a[3](x)` [4](c.md) [5](b.md#a-comment)")
        self.assertEqual(list(broken_links(page)), ["page.md: the link to c.md leads nowhere",
                                                    "page.md: the link to b.md#a-comment leads nowhere"])

    def test_a_path_in_the_repository_must_exist(self) -> None:
        (self.folder / "isa").mkdir()
        (self.folder / "isa/lexer.h").touch()
        page = self.page("`isa/` `isa/lexer.h` `isa/lexer` `out/a.bin` `isa/text/parser.h`")
        self.assertEqual(list(missing_paths(page, self.folder)), ["page.md: there is no isa/text/parser.h"])

    def test_the_readme_links_every_page(self) -> None:
        pages = [self.page("", "a.md"), self.page("", "b.md")]
        self.assertEqual(list(unlisted_pages(self.page("[A](a.md)"), pages)), ["page.md: no link to b.md"])

    def test_flags_are_checked_both_ways(self) -> None:
        self.page("| `--step-limit N`, `--gone` | |\n", "run.md")
        index = self.page("| [`run INPUT`](run.md) | |\n`--json`\n")
        self.assertEqual(list(flag_mismatches(index, {"run": {"--json", "--step", "--step-limit"}, "info": set()})),
                         ["page.md: run --step is not documented", "run.md: no command has --gone",
                          "page.md: no row for info"])
