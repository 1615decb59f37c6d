"""The subcommands. Each names the file of this folder whose `run` does it, which is imported only then."""

import argparse
from pathlib import Path

import sonocut
from sonocut.cli import arguments
from sonocut.cli.arguments import Parser
from sonocut.cli.options import ALL_SETTINGS
from sonocut.kinds import Organ
from sonocut.organs import ORGANS
from sonocut.read.cells import column_of
from sonocut.settings import DEFAULT_METHOD, METHODS, declared

_ARRAY_ORDER = "'row0 col0 row1 col1'"


def _add_method(parser: Parser, text: str) -> None:
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help=f"{text} (default: %(default)s)")


def _add_boxes_and_track(parser: Parser) -> None:
    parser.add_argument("--track", action="store_true", help="follow each lesion that is on a cine")
    parser.add_argument("--boxes", type=column_of, metavar="COLUMN", help=f"a column that holds {_ARRAY_ORDER}")


def _add_jobs(parser: Parser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")


def _fill_outline(parser: Parser, organ: Organ) -> None:
    parser.set_defaults(module="outline", organ=organ)
    _add_method(parser, "how to outline")
    arguments.add_image(parser)
    arguments.add_prompt(parser)
    arguments.add_output(parser, needs_segmentation=True)
    arguments.add_lesion(parser)
    traits = ORGANS[organ]
    if traits.takes_known_size:
        arguments.add_known_size(parser)
    if traits.has_worksheet:
        arguments.add_worksheet(parser)
    if traits.has_biopsy_plan:
        arguments.add_biopsy_plan(parser)
    if traits.has_hifu_plan:
        arguments.add_hifu_plan(parser)
    arguments.add_settings(parser, declared(organ))


def _fill_measure(parser: Parser) -> None:
    parser.set_defaults(module="measure")
    arguments.add_image(parser)
    parser.add_argument("mask", type=Path, help="a .seg.nrrd, a label map, or a picture in which the lesion is not 0")
    arguments.add_segment(parser)
    parser.add_argument("--organ", choices=[str(organ) for organ in Organ], help="if the mask's file does not say")
    arguments.add_output(parser, needs_segmentation=False)


def _fill_exam(parser: Parser) -> None:
    parser.set_defaults(module="exam")
    arguments.add_table(parser, "a CSV table with one row for each view (see docs/command.md), or an exam's folder")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="the folder to export to")
    parser.add_argument("--previous", type=Path, metavar="DIR", help="the folder of an earlier exam, to compare with")
    parser.add_argument("--title", help="the report's heading")
    parser.add_argument("--date", help="the exam's date, as the report is to show it")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _add_method(parser, "for rows without a method column")
    _add_boxes_and_track(parser)
    arguments.add_protocol(parser)
    arguments.add_settings(parser, ALL_SETTINGS)


def _fill_batch(parser: Parser) -> None:
    parser.set_defaults(module="batch.command")
    arguments.add_table(parser)
    parser.add_argument("-o", "--output", type=Path, help="the folder to write (default: beside the table)")
    _add_method(parser, "for rows without a method column")
    _add_boxes_and_track(parser)
    _add_jobs(parser)
    arguments.add_settings(parser, ALL_SETTINGS)


def _fill_evaluate(parser: Parser) -> None:
    parser.set_defaults(module="evaluate")
    arguments.add_table(parser)
    parser.add_argument("--method", dest="methods", choices=METHODS, nargs="+", help=f"default: {DEFAULT_METHOD}")
    parser.add_argument(
        "--boxes", type=column_of, nargs="+", metavar="COLUMN", help=f"columns that hold {_ARRAY_ORDER}"
    )
    parser.add_argument("-o", "--output", type=Path, help="write each case's metrics (.csv)")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    _add_jobs(parser)
    arguments.add_settings(parser, ALL_SETTINGS)


def _fill_demo(parser: Parser) -> None:
    parser.set_defaults(module="demo")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("sonocut-demo"), help="the folder to write (default: %(default)s)"
    )


def build_parser() -> Parser:
    """The parser of every subcommand."""
    parser = argparse.ArgumentParser(
        prog="sonocut", description="Outline, measure and plan on lesions in ultrasound. Research use only."
    )
    parser.add_argument("--version", action="version", version=sonocut.__version__)
    add = parser.add_subparsers(required=True, metavar="COMMAND").add_parser
    _fill_outline(add("fibroid", help="outline, measure and plan a uterine fibroid"), Organ.FIBROID)
    _fill_outline(add("nodule", help="outline, measure and plan a thyroid nodule"), Organ.NODULE)
    _fill_measure(add("measure", help="measure the outlines in an existing mask"))
    _fill_exam(add("exam", help="report on all of a patient's lesions, and compare them with an earlier exam"))
    _fill_batch(add("batch", help="outline every case of a table; run it again to resume"))
    _fill_evaluate(add("evaluate", help="score a table of cases against its reference masks"))
    _fill_demo(add("demo", help="outline built-in phantoms and write pictures"))
    return parser
