"""xlaic doctor: check the installation and name the fix for what is wrong."""

import argparse
import platform
import sys
from collections.abc import Iterator
from importlib import import_module

from xlaic import __version__
from xlaic.cli import HOSTS
from xlaic.engine.rules import load_rules
from xlaic.engine.settings import firm_rules_file
from xlaic.engine.wording import counted
from xlaic.errors import RulesError, XlaicError
from xlaic.hosts.diagnosis import Diagnosis

LABELS = {"ok": "ok", "absent": "absent", "problem": "PROBLEM"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a problem. An add-in that is not installed is not one."


def run(options: argparse.Namespace) -> int:
    problems = 0
    for diagnosis in _diagnoses():
        print(f"{LABELS[diagnosis.state]:<8} {diagnosis.subject}: {diagnosis.detail}", flush=True)
        if diagnosis.fix:
            print(f"{'':<8} {diagnosis.fix}")
        problems += diagnosis.state == "problem"
    print(f"\n{counted(problems, 'problem')} found." if problems else "\nNo problems found.")
    return 1 if problems else 0


def _diagnoses() -> Iterator[Diagnosis]:
    yield Diagnosis("xlaic", "ok", f"{__version__}, in Python {platform.python_version()} at {sys.executable}")
    yield _rules()
    for host in HOSTS:
        try:
            yield from import_module(f"xlaic.hosts.{host}").diagnose()
        except (XlaicError, OSError) as error:
            yield Diagnosis(host, "problem", f"It could not be checked: {error}")


def _rules() -> Diagnosis:
    path = firm_rules_file()
    try:
        load_rules()
    except RulesError as error:
        return Diagnosis("Rules", "problem", str(error), f"Correct or remove {path}. No function works until then.")
    return Diagnosis("Rules", "ok", f"xlaic's own, and the firm's in {path}" if path else "xlaic's own; no firm's file")
