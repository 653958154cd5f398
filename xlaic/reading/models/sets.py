"""Which rows of a found table form a set. Rows are parted only where something shows them to be different sets."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from xlaic.reading.cells import key
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.body import Body
from xlaic.reading.models.draft import Draft, Partition, groups
from xlaic.reading.models.groups import GroupFinder, Grouping, Reading, names_choices
from xlaic.reading.models.partitions import SetClues, filled_down, is_written_once, joined_names, refined
from xlaic.reading.models.view import View
from xlaic.reading.models.winners import data_of_winners, heads_winners
from xlaic.reading.models.workings import is_named_like
from xlaic.reading.vocabulary import FORCED, NUMBER_ROLES, OTHER, Meaning

_NAMED_GROUPS = 3  # in a message


def part_into_sets(view: View, draft: Draft, body: Body) -> None:
    """Give the draft a set column where it needs one, and take out the rows that prove to be headings."""
    parting = _Parting(view, draft, body)
    parting.by_set_column()
    parting.by_sections()
    if not draft.has_stated_sets:
        parting.by_winners()
        parting.by_other_columns()
        parting.by_results()
    if view.told.groups != "together" and not _has_fingerprints(draft):
        parting.by_groups()
    if not draft.is_for_xlaic:
        parting.spread_basis()
    parting.write_set_column()


def _has_fingerprints(draft: Draft) -> bool:
    """They show each model's records, so that nothing need be guessed from names."""
    return any(not column.blanks for column in draft.having("fingerprint"))


class _Parting:
    def __init__(self, view: View, draft: Draft, body: Body) -> None:
        self.view, self.draft, self.body = view, draft, body
        self.names: list[Sequence[str]] = []  # each row's name under each way of parting

    def _add(self, names: Sequence[str], remark: str = "") -> None:
        self.names.append(names)
        self.draft.partition = names if len(self.names) == 1 else refined(self.draft.partition, names)
        if remark:
            self.draft.remark(remark)

    def _clues(self) -> SetClues:
        return SetClues(self.draft, range(len(self.draft.lines)))

    def by_set_column(self) -> None:
        stated = self.draft.first("set")
        if not stated or len(stated.blanks) == len(stated.cells):
            return
        if stated.blanks and is_written_once(stated.texts):
            self._add(filled_down(stated.texts), f'Each entry under "{stated.header}" holds for the rows below it.')
        else:
            self._add(stated.texts)

    def by_sections(self) -> None:
        draft, lone = self.draft, {*self.body.lone}
        if not lone and not self.body.headings:
            return
        headings = self.body.headings
        clues = SetClues(draft, [row for row, line in enumerate(draft.lines) if line not in lone])
        heads = self._possible_headings(lone, clues)
        if heads and self._are_headings(heads, lone, clues):
            headings = headings | heads
            self._drop_headings({*heads}, lone)
        sections = self._sections(headings)
        if self._clues().runs_on(self.draft.partition, refined(self.draft.partition, sections)):
            draft.remark("The results run on across the section rows, so the sections are one set.")
            if self._clues().duplicates(self.draft.partition):
                labels = joined_names([sections, draft.label.texts])
                draft.relabel(labels)
        elif any(sections):
            self._add([name or "first section" for name in sections], "Section rows give the sets.")

    def _sections(self, headings: dict[int, str]) -> list[str]:
        waiting = sorted(headings.items(), reverse=True)
        names, current, seen = [], "", set()
        for line in self.draft.lines:
            while waiting and waiting[-1][0] <= line:
                row, current = waiting.pop()
                if key(current) in seen:
                    current += f" ({self.view.line_name(row)})"
                seen.add(key(current))
            names.append(current)
        return names

    def _possible_headings(self, lone: set[int], clues: SetClues) -> dict[int, str]:
        """The lone labels that have models after them, and that name no model elsewhere in the table."""
        lines, label = self.draft.lines, self.draft.label
        models = {label.keys[row] for row in clues.rows}
        rows = [row for row in range(len(lines) - 1) if lines[row] in lone and lines[row + 1] not in lone]
        rows = [row for row in rows if label.keys[row] not in models]
        if not clues.are_single(self.draft.partition):
            rows = list(self._between_whole_sets(rows, lone, clues))
        return {lines[row]: label.texts[row] for row in rows}

    def _between_whole_sets(self, heads: list[int], lone: set[int], clues: SetClues) -> Iterator[int]:
        """The heads that stand between sets with results of their own. One within a set is a model with no score."""
        edges = pairwise([0, *heads, len(self.draft.lines)])
        parts = [[row for row in range(*edge) if self.draft.lines[row] not in lone] for edge in edges]
        is_complete = not parts[0] or clues.is_whole(parts[0])
        for head, part in zip(heads, parts[1:], strict=True):
            is_whole = clues.is_whole(part)
            if is_complete and (is_whole or not clues.runs_into(head)):
                yield head
                is_complete = is_whole
            else:
                is_complete = is_complete or is_whole

    def _are_headings(self, heads: dict[int, str], lone: set[int], clues: SetClues) -> bool:
        """True if the results or the labels start afresh under them, or they open the table and recur."""
        lines = self.draft.lines
        old = refined(self.draft.partition, self._sections(self.body.headings))
        new = refined(self.draft.partition, self._sections(self.body.headings | heads))
        opens = lines[0] in lone or any(line < lines[0] for line in self.body.headings)
        labels_restart = clues.repeats(old, new) and (opens or clues.duplicates(old) > 1)
        if labels_restart or clues.restarts(old, new):
            return True
        if self._are_set_off(heads, lone):
            return True
        if not opens or len(heads) + len(self.body.headings) < 2:
            return False
        gaps = {*self.body.gaps}
        is_spaced = gaps >= heads.keys() - {lines[0]} and len(gaps) <= 2 * len(heads)
        is_wide = len(self.draft.having(*NUMBER_ROLES)) > 1  # a failed fit would still have its k
        return clues.smallest(new) > 1 and (is_spaced or is_wide or clues.lie_apart(new))

    def _are_set_off(self, heads: dict[int, str], lone: set[int]) -> bool:
        """True if they alone follow empty rows, and have several words that are unlike the labels."""
        rows = zip(self.draft.lines[:SAMPLE], self.draft.label.texts, strict=False)
        labels = [text for line, text in rows if line not in lone]
        are_titles = all(" " in text and not is_named_like(self.view, text, labels) for text in heads.values())
        return are_titles and {*self.body.gaps} == heads.keys()

    def _drop_headings(self, heads: set[int], lone: set[int]) -> None:
        """Take out the headings, and the higher headings that stand just above them."""
        lines, gaps, keys = self.draft.lines, {*self.body.gaps}, self.draft.label.keys
        first_subheading = keys[1] if lines[0] in lone and lines[1] in heads else None
        for row in reversed(range(len(lines) - 1)):
            is_higher = row == 0 or lines[row] in gaps or keys[row + 1] == first_subheading
            if is_higher and lines[row] in lone and lines[row + 1] in heads:
                heads.add(lines[row])
        kept = [row for row, line in enumerate(lines) if line not in heads]
        self.draft.keep(kept)
        self.names = [[names[row] for row in kept] for names in self.names]

    def by_winners(self) -> None:
        """Give each row a set of its own, where the rows are data and the model in each is the one that won."""
        if not self._clues().has_results and (data := data_of_winners(self.view, self.draft)):
            self._add(data.texts, f'Each row gives the model chosen for one "{data.header}", so none are compared.')
        if heads_winners(self.view, self.draft.label.header) and len(set(self.draft.partition)) == len(
            self.draft.partition
        ):
            for runner_up in (column for role in NUMBER_ROLES for column in self.draft.having(role)[1:]):
                self.draft.recast(runner_up, OTHER)

    def by_other_columns(self) -> None:
        clues = self._clues()
        # Unless something is amiss, only a column before the labels can part the rows.
        is_settled = clues.are_sets(self.draft.partition)
        for column in self.draft.having("other", "data", "response"):
            leads = column.position <= clues.label.position or self.draft.account.is_unlabelled
            if column.meaning.rank == FORCED or (is_settled and not leads) or len(column.distinct) < 2:
                continue
            if self.draft.has_our_headers and not leads and not clues.has_results:
                continue  # beside our own headers, other data are a conflict
            texts = filled_down(column.texts) if leads or is_written_once(column.texts) else column.texts
            if all(texts) and self._names_sets(column, texts, clues):
                self.draft.replace(column, column.with_meaning(column.meaning, texts))
                self._add(texts, f'"{column.header or "The column with no header"}" gives the sets.')
                is_settled = clues.are_sets(self.draft.partition)

    def _names_sets(self, column: Column, texts: list[str], clues: SetClues) -> bool:
        old, new = self.draft.partition, refined(self.draft.partition, texts)
        if len(set(new)) == len(set(old)):
            return False
        if clues.has_results:
            return clues.restarts(old, new)
        if column.role == "other" and names_choices(column):
            return False
        if column.vocabulary.meaning(column.header).role == "model":  # `Distribution` beside `Model`
            return clues.repeats(old, new) and clues.lie_apart(new)
        is_hinted = self.view.hints("set_headers", column.header)
        if self.draft.account.is_unlabelled:
            return is_hinted or (clues.smallest(new) > 1 and (column.role != "other" or clues.lie_apart(new)))
        is_hinted &= not self.view.hints("comments", column.header)  # a date beside named models is that of a run
        if column.position > self.draft.label.position:
            return clues.repeats(old, new) and (is_hinted or column.role != "other" or clues.lie_apart(new))
        is_grouped = column.role != "other" and clues.smallest(new) > 1
        is_merged = any(self.view.merge_at(line, column.position) for line in self.draft.lines[:SAMPLE])
        return is_hinted or is_grouped or is_merged or is_written_once(column.texts) or clues.repeats(old, new)

    def by_results(self) -> None:
        """Part the rows at empty rows, by a word of the labels, or where the results start afresh."""
        clues, old, gaps = self._clues(), self.draft.partition, {*self.body.gaps}
        if not gaps and clues.are_sets(old):
            return
        spaced = list(accumulate(line in gaps for line in self.draft.lines))
        new = refined(old, spaced)
        repeats = clues.repeats(old, new) and not clues.duplicates(new) and clues.smallest(new) > 1
        if clues.restarts(old, new) or (repeats and not clues.runs_on(old, new)):
            self._add(self._named_by_place(new), "Empty rows give the sets.")
        old = self.draft.partition
        if not clues.has_results or clues.are_sets(old):
            return
        for words in clues.label_parts():
            if self._settles(refined(old, words), clues):
                self._add(words, "The labels hold the names of the sets.")
                return
        for counts in clues.fresh_starts():
            if self._settles(new := refined(old, counts), clues):
                self._add(self._named_by_place(new), "The results start afresh, and so give the sets.")
                return

    def _settles(self, new: Partition, clues: SetClues) -> bool:
        """True if every part is a whole comparison. A fresh start alone may be a wrong delta."""
        return clues.smallest(new) > 1 and clues.are_single(new) and clues.restarts(self.draft.partition, new)

    def by_groups(self) -> None:
        """Part each set into the populations that it holds, or refuse it where its groups may or may not be such."""
        draft, gaps = self.draft, {*self.body.gaps}
        blocks = self._named_by_place(list(accumulate(line in gaps for line in draft.lines))) if gaps else []
        is_ranked = bool(draft.first("delta", "weight")) and self._clues().has_results
        is_vouched = is_ranked or draft.is_for_xlaic  # the author holds that the rows compare
        finder = GroupFinder(draft, is_vouched or bool(draft.first("set")), blocks)
        if not finder.has_candidates():
            return
        must_ask = is_vouched or draft.first("waive")  # where the answer may already stand
        names: list[list[str]] = [[] for _ in draft.lines]
        sources = set()
        waiting = groups(self.draft.partition, range(len(draft.lines)))
        while waiting:
            rows = waiting.pop()
            grouping = finder.surest(rows)
            if grouping.reading == Reading.ONE_SET:
                continue
            if self.view.told.groups != "apart" and (must_ask or grouping.reading == Reading.UNCLEAR):
                self._refuse(rows, grouping)
                continue
            sources.add(grouping.source)
            for row, name in zip(rows, grouping.names, strict=True):
                names[row].append(name or "unmarked")
            parts = groups(list(map(key, grouping.names)), range(len(rows)))
            waiting += [[rows[place] for place in part] for part in parts]  # each sex may hold several regions
        if sources:
            remark = f"Groups of other data, shown by {' and '.join(sorted(sources))}, give the sets."
            self._add([" / ".join(each) for each in names], remark)

    def _refuse(self, rows: Sequence[int], grouping: Grouping) -> None:
        names = [f'"{name or "unmarked"}"' for name in dict.fromkeys(grouping.names)]
        listed = ", ".join(names[:_NAMED_GROUPS]) + (" and more" if len(names) > _NAMED_GROUPS else "")
        doubt = "groups", {"groups": listed, "source": grouping.source}
        self.draft.account.doubts.update((self.draft.lines[row], doubt) for row in rows)

    def spread_basis(self) -> None:
        """Let an entry such as n, which stands on the first row of every set alone, hold for its set."""
        sparse = [column for column in self.draft.having("n", "chat", "data", "response", "unit") if column.blanks]
        if not sparse:
            return
        rows = range(len(self.draft.partition))
        firsts = {self.draft.partition[row]: row for row in reversed(rows)}
        for column in sparse:
            if len(firsts) > 1 and set(rows) - set(column.blanks) == set(firsts.values()):
                self.draft.replace(column, column.take([firsts[part] for part in self.draft.partition]))
                self.draft.remark(f'Each entry under "{column.header}" holds for its set.')

    def _named_by_place(self, partition: Partition) -> list[str]:
        first_lines = dict(zip(reversed(partition), reversed(self.draft.lines), strict=True))
        return [f"from {self.view.line_name(first_lines[part])}" for part in partition]

    def write_set_column(self) -> None:
        draft, stated = self.draft, self.draft.first("set")
        is_as_stated = stated and len(self.names) == 1 and self.names[0] is stated.texts
        if is_as_stated or not self.names:
            return
        header, like = stated.header if stated else "", stated or draft.label
        column = Column(header, Meaning("set"), like.position, joined_names(self.names), like.vocabulary, like.notation)
        draft.columns = [*(each for each in draft.columns if each.role != "set"), column]
