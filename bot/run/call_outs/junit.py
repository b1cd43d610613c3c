"""Read the JUnit XML reports that a gate left in its checkout."""

import os
import stat
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from bot.git.repo import Repo, nul_fields

MOST_FILES = 20_000
MOST_TESTS = 200_000
MOST_BYTES = 256 * 2**20  # Of all reports together.

_BLOCK = 2**16
_LONGEST_TAG = 8 * 2**20  # The parser holds a tag whole, and a failure's message is part of one.
_LONGEST_NAME = 300
_DEEPEST = 100
_XML_FILES = (":(glob)**/*.xml", ":(glob,exclude)**/node_modules/**")

Results = dict[str, bool]  # By `class::name`, whether the test ran. The others were skipped.


class Unreadable(Exception):
    """The reports are damaged or past a limit, so any count would be wrong."""


class _NotAReport(Exception):
    pass


def read_reports(checkout: Repo) -> Results:
    """From every XML file that git doesn't hold. Where two name a test, the newer one counts."""
    assert checkout.work_tree
    magic = checkout.with_env(GIT_LITERAL_PATHSPECS="0")
    paths = nul_fields(magic, "ls-files", "--others", "--modified", "--", *_XML_FILES)
    if len(paths) > MOST_FILES:
        raise Unreadable
    found = [(file, _regular(file)) for file in map(checkout.work_tree.joinpath, paths)]
    results: Results = {}
    room = MOST_BYTES
    for _, file in sorted((info.st_mtime_ns, file) for file, info in found if info):
        report = _Report()
        try:
            room -= report.read(file, room)
        except _NotAReport:
            continue
        results |= report.results
        if len(results) > MOST_TESTS:
            raise Unreadable
    return results


def _regular(file: Path) -> os.stat_result | None:
    """A link could lead out of the sandbox, and a pipe would never end."""
    try:
        info = file.lstat()
    except OSError:
        return None
    return info if stat.S_ISREG(info.st_mode) else None


@dataclass
class _Report:
    results: Results = field(default_factory=dict)
    _is_report: bool = False
    _depth: int = 0
    _test: str = ""
    _seen: Counter[str] = field(default_factory=Counter)

    def read(self, file: Path, room: int) -> int:
        """Returns how many bytes that took."""
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.EntityDeclHandler = self._refuse_entity
        size = 0
        try:
            with file.open("rb") as stream:
                while block := stream.read(_BLOCK):
                    parser.Parse(block)
                    size += len(block)
                    if size > room or size - parser.CurrentByteIndex > _LONGEST_TAG:
                        raise Unreadable
                parser.Parse(b"", True)
        except (expat.ExpatError, OSError, LookupError, ValueError, Unreadable) as error:
            raise (Unreadable if self._is_report else _NotAReport) from error
        return size

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._is_report and tag not in ("testsuites", "testsuite"):
            raise _NotAReport
        self._is_report = True
        self._depth += 1
        if self._depth > _DEEPEST or len(self.results) > MOST_TESTS:
            raise Unreadable
        if tag == "testcase":
            parts = (attributes.get(key, "")[:_LONGEST_NAME] for key in ("classname", "name"))
            name = "::".join(parts)
            self._seen[name] += 1
            self._test = name if self._seen[name] == 1 else f"{name} ({self._seen[name]})"
            # GoogleTest and CTest say it in an attribute.
            self.results[self._test] = attributes.get("status") not in ("notrun", "disabled")
        elif tag == "skipped" and self._test:
            self.results[self._test] = False

    def _close(self, tag: str) -> None:
        self._depth -= 1
        if tag == "testcase":
            self._test = ""

    def _refuse_entity(self, *_: object) -> None:
        raise _NotAReport  # No test runner declares any, and they can expand without end.
