"""One page that needs no other file, no script and no network."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TextIO

from xlaic.batch.outcome import FileReport, TableReport
from xlaic.engine import wording
from xlaic.engine.findings import Finding
from xlaic.engine.verdict import Verdict
from xlaic.reports import Run, review


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    files = review.files_worst_first(reports)
    with open(os.path.join(os.path.dirname(__file__), "report.css"), encoding="utf-8") as style:
        output.write(
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
            f"<title>{review.TITLE}</title>\n<style>\n{style.read()}</style></head>\n<body><h1>{review.TITLE}</h1>\n"
            f'<p class="lead">{escape(run.summary())}</p>\n'
        )
    output.write('<table class="files"><thead><tr><th>Outcome</th><th>File</th><th>Sets</th></tr></thead><tbody>\n')
    for number, report in enumerate(files):
        link = f'<a href="#file-{number}">{escape(report.path)}</a>'
        sets = sum(len(table.verdicts) for table in report.tables)
        output.write(f"<tr><td>{_badge(report.outcome)}</td><td>{link}</td><td>{sets:,}</td></tr>\n")
    output.write("</tbody></table>\n")
    for number, report in enumerate(files):
        output.writelines(_file(number, report))
    output.write(
        f"<footer><h2>How to read this report</h2>{_facts({k.title(): v for k, v in review.MEANINGS.items()})}"
        f"<p>{review.CAUTION}</p>{_facts(dict(review.provenance(run)))}</footer>\n</body></html>\n"
    )


def _badge(word: str) -> str:
    return f'<span class="badge {word.replace(" ", "-")}">{word}</span>'


def _facts(facts: Mapping[str, str]) -> str:
    return f"<dl>{''.join(f'<dt>{name}</dt><dd>{escape(text)}</dd>' for name, text in facts.items())}</dl>"


def _file(number: int, report: FileReport) -> Iterator[str]:
    yield f'<section class="file" id="file-{number}"><h2>{_badge(report.outcome)} {escape(report.path)}</h2>\n'
    yield f'<p class="hash">SHA-256 {report.sha256}</p>\n' if report.sha256 else ""
    if not report.tables:
        yield f"<p>{escape(report.error or 'No comparison of models was found, so nothing here has passed.')}</p>\n"
    yield _findings(report.findings)
    for table, verdict in review.sets_worst_first(report):
        yield _set(table, verdict)
    yield "</section>\n"


def _set(table: TableReport, verdict: Verdict) -> str:
    title = escape(", ".join(filter(None, (verdict.name, review.place(table)))))
    sentence = wording.leading_sentence(verdict)
    return (
        f'<article class="set"><h3>{_badge(verdict.status)} {title}</h3>\n{_findings(verdict.findings)}'
        f"{_ranking(verdict) if verdict.labels else ''}{f'<p>{escape(sentence)}</p>' if sentence else ''}"
        f"{_facts(review.particulars(table, verdict))}</article>\n"
    )


def _findings(findings: Sequence[Finding]) -> str:
    rows = "".join(
        f"<tr><td>{_badge(review.standing(finding))}</td>"
        f"<td>{escape(finding.place)}</td>"
        f"<td>{escape(finding.message)} <code>{escape(finding.rule)}</code></td></tr>\n"
        for finding in findings
    )
    return f'<table class="findings"><tbody>{rows}</tbody></table>\n' if rows else ""


def _ranking(verdict: Verdict) -> str:
    header, *rows = wording.ranking_rows(verdict)
    head = "".join(f"<th>{title}</th>" for title in header)
    if not verdict.weights:
        body = "".join(f"<tr><td>{escape(label)}</td><td>{score}</td></tr>\n" for label, score in rows)
        return f'<table class="scores"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>\n'
    body = "".join(
        f"<tr><td>{rank}</td><td>{escape(label)}</td><td>{'</td><td>'.join(figures)}</td>"
        f'<td><svg role="img" aria-label="weight {figures[2]}"><rect width="{weight:.1%}" height="100%"/></svg>'
        "</td></tr>\n"
        for (rank, label, *figures), weight in zip(rows, sorted(verdict.weights, reverse=True), strict=True)
    )
    head += "<th>weight, 0 to 1</th>"
    return f'<table class="ranking"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>\n'
