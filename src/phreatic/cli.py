"""The `phreatic` command. It makes and checks a study; Snakemake runs it."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from phreatic.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="phreatic", description="Make or check a groundwater study.")
    parser.add_argument("--version", action="version", version=f"phreatic {version('phreatic')}")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a study's config, Snakefile and profiles")
    init.add_argument("folder", type=Path, help="made if need be; no file in it is replaced")
    init.add_argument("--demo", action="store_true", help="a synthetic basin that needs no data")
    check = commands.add_parser("check", help="read a study's config and inputs, and say what is wrong")
    check.add_argument("folder", type=Path, nargs="?", default=Path(), help="by default the current one")
    check.add_argument(
        "--configfile",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="settings to lay over the study's own, as Snakemake's option of that name does",
    )
    options = parser.parse_args(arguments)
    try:
        if options.command == "init":
            from phreatic.command.init import init_study

            init_study(options.folder, options.demo)
            return 0
        from phreatic.command.check import check_study

        return 0 if check_study(options.folder, options.configfile) else 1
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
