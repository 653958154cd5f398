"""The blocks of one workbook, and the checks behind its flag."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from xlaic.display.inputs import Inputs
from xlaic.display.layout import LINE, VALUE, Room, Row, shortened
from xlaic.engine.findings import SEVERITIES, Finding, Refused
from xlaic.engine.wording import counted
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell

ENTRIES = "The entries are within the shaded cells, and can be read"
SAMPLE = "Nothing of the sample is mixed with your own entries"
SELECTION = "The model selected is ranked, and leads or has a reason"
PASSES, PASSES_BUT, FAILS = "ALL CHECKS PASS", "CHECKS PASS", "CHECKS FAIL"
_MOST_PLACES = 5
_UNDER_FLAG = 240  # letters


class Judged(NamedTuple):
    """A table of models that the workbook ranks, for `xlaic check` to report on."""

    sheet: str
    cells: str
    table: Table
    criterion: str | None


class Display:
    def __init__(self, inputs: Inputs, rooms: Mapping[str, Room]) -> None:
        self.inputs, self.rooms, self.rules = inputs, rooms, inputs.rules
        self.blocks: dict[str, Sequence[Row]] = {}
        self.checks: dict[str, list[Finding] | None] = {}  # by title; None until it is run
        self.judged: list[Judged] = []
        self.reservations: list[Finding] = []  # open points of Sign-off alone
        self.not_of_selection: set[str] = set()  # checks of other figures than those on Sign-off

    def room(self, block: str) -> int:
        return self.rooms[block].rows if block in self.rooms else 0

    def put(self, block: str, value: Cell) -> None:
        self.blocks[block] = [{VALUE: value}]

    def say(self, block: str, *paragraphs: str) -> None:
        """Add to a block of prose."""
        self.blocks[block] = [*self.blocks.get(block, ()), *({LINE: text} for text in paragraphs if text)]

    def record(self, check: str, findings: Iterable[Finding] = ()) -> None:
        """An error fails the check, and any other finding leaves it open."""
        found = [*(self.checks.get(check) or ()), *findings]
        self.checks[check] = sorted(dict.fromkeys(found), key=lambda finding: SEVERITIES.index(finding.severity))

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        """A refusal ends the block, and fails the check."""
        self.record(check)
        try:
            yield
        except Refused as refusal:
            self.record(check, refusal.findings)

    def outcome(self, check: str) -> str:
        findings = self.checks[check]
        if findings is None:
            return "not run"
        if not findings:
            return "PASS"
        return "FAIL" if findings[0].severity == "error" else "OPEN"

    def having(self, outcome: str) -> list[list[Finding]]:
        return [findings for check, findings in self.checks.items() if findings and self.outcome(check) == outcome]

    def run(self, checks: Sequence[str], leftovers: Iterable[Finding], work: Callable[["Display"], None]) -> None:
        """Do the work if the inputs allow it, and then write the flag."""
        self.checks = dict.fromkeys([SAMPLE, ENTRIES, *checks, SELECTION])
        self.record(SAMPLE, leftovers)
        self.record(ENTRIES, self.inputs.faults())
        if not self.having("FAIL"):
            work(self)
        self._add_reservations()
        self._write_checks()
        self._write_flag()
        self._write_signoff_flag()

    def _add_reservations(self) -> None:
        if not self.inputs.text("purpose"):
            self.reservations.append(self.rules.report("purpose-unstated"))
        if any(each not in self.reservations for check in self.not_of_selection for each in self.checks[check] or ()):
            self.reservations.append(self.rules.report("results-point-open"))

    def _write_checks(self) -> None:
        self.blocks["checks"] = [
            {"check": check, "outcome": self.outcome(check), "detail": in_words(findings or ())}
            for check, findings in self.checks.items()
        ]
        found = [finding for findings in self.having("FAIL") + self.having("OPEN") for finding in findings]
        self.say("found", *map(_placed, found) if found else ["Nothing."])
        self.put("findings", ", ".join(dict.fromkeys(finding.rule for finding in found + self.reservations)))

    def _write_flag(self) -> None:
        failed, open_points = self.having("FAIL"), self.having("OPEN")
        reasons = [in_words(findings) for findings in failed + open_points]
        self.put("failure", reasons[0] if failed else "")
        self.put("flag", _flag(len(failed), sum(map(len, open_points)), "See the Checks sheet."))
        self.put("reason", next(iter(reasons), ""))
        if failed and "headline" not in self.blocks:
            self.say("headline", "Nothing is ranked until the fault under the flag is mended.")

    def _write_signoff_flag(self) -> None:
        """Sign-off quotes no figure but those of the model selected."""
        failed = self.having("FAIL")
        shared = [
            check for check in self.checks if self.outcome(check) == "OPEN" and check not in self.not_of_selection
        ]
        points = [finding for findings in failed for finding in findings] + self.reservations
        points += [finding for check in shared for finding in self.checks[check] or ()]
        self.put("sign-off flag", _flag(len(failed), len(points), "See Limitations, below."))
        self.put("sign-off reason", in_words(failed[0] if failed else points[:1]))
        self.say("open points", *[finding.problem for finding in points] or ["None."])


def _flag(failed: int, open_points: int, advice: str) -> str:
    if failed:
        return f"{FAILS}: {failed} to mend. See the Checks sheet."
    return f"{PASSES_BUT}, with {counted(open_points, 'open point')}. {advice}" if open_points else PASSES


def _placed(finding: Finding) -> str:
    return f"{finding.place}: {finding.message}" if finding.sheet and finding.cell else finding.message


def in_words(findings: Sequence[Finding]) -> str:
    """The first finding and where the others are, as far as they fit under a flag."""
    if not findings:
        return ""
    first, *others = findings
    places = list(dict.fromkeys(other.cell for other in others if other.cell and other.cell != first.cell))
    more = [other.problem for other in others]
    if places:
        more = [f"See also {', '.join(places[:_MOST_PLACES])}{' and more' if places[_MOST_PLACES:] else ''}."]
    return shortened(" ".join([_placed(first), *more]), _UNDER_FLAG, " Checks has the rest.")
