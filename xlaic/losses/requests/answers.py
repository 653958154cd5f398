"""What a user can say about a listing, and the questions that ask for it. Each interface words them in its own way."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from xlaic.engine.findings import Finding, Refused

T = TypeVar("T")
Pairs = tuple[tuple[str, str], ...]

_MOST_ROUNDS = 8


class Answers(NamedTuple):
    columns: Pairs = ()  # a role or "other", and a column's header or letter
    leave_out: tuple[str, ...] = ()  # kinds of record such as "blank", and numbers of rows
    none: Pairs = ()  # "deductible" or "limit", and the entry that means that there is none
    net: bool = False
    decimal: str | None = None  # "point" or "comma"
    keep: tuple[str, ...] = ()  # rows that are records though they look odd, and entries such as NA that are classes
    by: tuple[str, ...] = ()  # the header or letter of each column of classes
    reads_year: bool = False

    @property
    def choices(self) -> Pairs:
        """All that is said of the columns."""
        return *self.columns, *(("by", name) for name in self.by)

    def and_also(self, more: "Answers") -> "Answers":
        chosen = {role for role, _ in more.columns} - {"other"}
        kept = tuple(pair for pair in self.columns if pair[0] not in chosen)
        leave_out = tuple(dict.fromkeys(self.leave_out + more.leave_out))
        columns, none = tuple(dict.fromkeys(kept + more.columns)), tuple(dict.fromkeys(self.none + more.none))
        keep = tuple(dict.fromkeys(self.keep + more.keep))
        net, decimal = self.net or more.net, more.decimal or self.decimal
        return self._replace(columns=columns, leave_out=leave_out, none=none, net=net, decimal=decimal, keep=keep)


class Answer(NamedTuple):
    conditions: tuple[str, ...]  # under which it is right, each a clause to follow "if"
    given: Answers


class Question(NamedTuple):
    finding: Finding
    answers: Sequence[Answer] = ()  # the likeliest first; none if the records must be mended
    is_toss_up: bool = False  # whether no answer is likely enough to be put in a command


class Questions(Refused):
    """The `route`, if there is one, answers all the questions in the likeliest way, and has been tried."""

    def __init__(self, questions: Sequence[Question], route: Answer | None = None) -> None:
        super().__init__([question.finding for question in questions])
        self.questions, self.route = questions, route

    def __reduce__(self) -> tuple[type, tuple[object, ...], dict[str, object]]:
        return type(self), (self.questions, self.route), vars(self)  # so that it can leave a worker process


def asking_at_once(read: Callable[[Answers], T], given: Answers) -> T:
    """What `read` gives. If it asks, the likeliest answers are tried, to find the questions that would follow."""
    asked: dict[Finding, Question] = {}
    route = Answer((), given)
    for _ in range(_MOST_ROUNDS):
        try:
            result = read(route.given)
        except Questions as refusal:
            asked |= {question.finding: question for question in refusal.questions}
            before, route = route, _extended(route, refusal.questions)
            if route.given == before.given:
                break
        except Refused:
            if not asked:
                raise
            break  # the answers lead nowhere, as when they leave no record
        else:
            if not asked:
                return result
            is_safe = not any(question.is_toss_up for question in asked.values())
            raise Questions(list(asked.values()), route if is_safe else None)
    raise Questions(list(asked.values()))


def _extended(route: Answer, questions: Iterable[Question]) -> Answer:
    conditions, given = route
    for answer in (question.answers[0] for question in questions if question.answers):
        conditions, given = conditions + answer.conditions, given.and_also(answer.given)
    return Answer(tuple(dict.fromkeys(conditions)), given)


def items_of(texts: Iterable[object]) -> tuple[str, ...]:
    """The items in lists such as "blank, negative"."""
    return tuple(filter(None, (item.strip().casefold() for text in texts for item in re.split("[,;]", str(text)))))


def pair_of(text: str) -> tuple[str, str]:
    """The two sides of "amount=Paid"."""
    role, _, name = text.partition("=")
    return role.strip().casefold(), name.strip()
