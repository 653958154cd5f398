"""Checking many files: finding them, and sharing them among the processor's cores in a fixed order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from xlaic.batch.check import check_file
from xlaic.batch.files import TEXTS, WORKBOOKS
from xlaic.batch.outcome import FileReport, Request

_LOCK_FILES = ("~$", ".~lock.", "._")  # left by Excel, LibreOffice and macOS
_MANY_FILES, _MANY_BYTES = 24, 1_000_000  # either repays starting more processes

Job = str | FileReport  # a file to check, or the report on a folder that could not be listed


def list_files(paths: Iterable[str]) -> list[Job]:
    jobs: list[Job] = []

    def unlisted(error: OSError) -> None:
        jobs.append(FileReport(error.filename, error=f"The folder cannot be read: {error.strerror}."))

    for path in paths:
        if os.path.isdir(path):
            for folder, folders, files in os.walk(path, onerror=unlisted):
                folders[:] = sorted(name for name in folders if not name.startswith("."))
                names = (name for name in sorted(files) if name.lower().endswith(WORKBOOKS + TEXTS))
                jobs += (os.path.join(folder, name) for name in names if not name.startswith(_LOCK_FILES))
        elif not os.path.basename(path).startswith(_LOCK_FILES):  # a shell's *.xlsx brings them along
            jobs.append(path)
    return list(dict.fromkeys(jobs))


def check_files(jobs: Sequence[Job], request: Request) -> Iterator[FileReport]:
    size = sum(os.path.getsize(job) for job in jobs[:_MANY_FILES] if isinstance(job, str) and os.path.isfile(job))
    if len(jobs) < 2 or (len(jobs) < _MANY_FILES and size < _MANY_BYTES):
        return (_check(job, request) for job in jobs)
    from xlaic.batch.workers import in_workers

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return in_workers(partial(_check, request=request), jobs, min(cores, len(jobs), 32), _lost)


def _check(job: Job, request: Request) -> FileReport:
    return check_file(job, request) if isinstance(job, str) else job


def _lost(job: Job) -> FileReport:
    cause = "The process that was checking the file died, perhaps for want of memory."
    return FileReport(job, error=cause) if isinstance(job, str) else job
