"""xlaic uninstall: undo `xlaic install`."""

import argparse
from importlib import import_module

from xlaic.cli.install import add_host_argument


def configure(parser: argparse.ArgumentParser) -> None:
    add_host_argument(parser)


def run(options: argparse.Namespace) -> int:
    print(import_module(f"xlaic.hosts.{options.host}").uninstall())
    return 0
