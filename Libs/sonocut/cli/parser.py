"""The command's options."""

import argparse
from pathlib import Path
from typing import Any

import sonocut
from sonocut.plan.tirads import POINTS
from sonocut.settings import DEFAULT_METHOD, GROUPS, METHODS, declared

ALL_SETTINGS = {name: setting for organ in GROUPS for name, setting in declared(organ).items()}


def number(text: str) -> float:
    """A number as typed, with a decimal point or comma."""
    whole, comma, rest = text.partition(",")
    if comma and len(rest) == 3 and whole.strip("0"):
        raise argparse.ArgumentTypeError(
            f"the comma in {text} may group thousands or start decimals; use a point or leave it out"
        )
    return float(text.replace(",", "."))


_NUMBERS: dict[str, Any] = {"type": number, "nargs": "+"}


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were named on the command line."""
    return {name: value for name in ALL_SETTINGS if (value := getattr(options, name, None)) is not None}


def _add_settings(parser: argparse.ArgumentParser, organ: str | None) -> None:
    group = parser.add_argument_group("settings", "Each belongs to some methods only; see docs/settings.md.")
    for name, setting in (declared(organ) if organ else ALL_SETTINGS).items():
        default = f" Default: {setting.default} {setting.unit}".rstrip() + "." if setting.default != "" else ""
        kind = str if isinstance(setting.default, str) else number
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=kind,
            choices=setting.choices or None,
            metavar=None if kind is str else "N",
            help=setting.help + default,
        )


def _add_outline(parser: argparse.ArgumentParser, organ: str) -> None:
    parser.set_defaults(
        module="outline", organ=organ, expected_area=None, known_size=None, spots=None, treatment=None, trachea=None
    )
    parser.add_argument("file", type=Path, help="PNG, JPEG, BMP, TIFF, NRRD, NIfTI, MetaImage or DICOM")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument(
        "--box", **_NUMBERS, metavar="N", help="X0 Y0 X1 Y1 in columns and rows, or X0 Y0 Z0 X1 Y1 Z1 in a volume"
    )
    where.add_argument("--roi", type=Path, help="a Slicer ROI file (.mrk.json) in place of --box")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the segmentation to write (.seg.nrrd)")
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help="default: %(default)s")
    parser.add_argument("--frame", type=int, help="the frame or slice that the box is on, from 0")
    parser.add_argument("--track", action="store_true", help="follow the lesion through all frames")
    for side in ("inside", "outside"):
        parser.add_argument(
            f"--{side}",
            **_NUMBERS,
            action="append",
            default=[],
            metavar="N",
            help=f"X Y [Z] of a point that must be {side} the outline; repeatable",
        )
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument(
        "--spacing", **_NUMBERS, metavar="MM", help="mm a pixel: one number, or X Y [Z]; replaces the file's"
    )
    scale.add_argument(
        "--scale-line",
        type=number,
        nargs=5,
        metavar=("X0", "Y0", "X1", "Y1", "MM"),
        help="a line of known length on the scale bar",
    )
    output = parser.add_argument_group("further output")
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--overlay", type=Path, help="the picture (default: beside the output, as .overlay.png)")
    output.add_argument("--csv", type=Path, help="the measurements as a table")
    output.add_argument("--report", type=Path, help="a one-sheet report (.html)")
    output.add_argument("--title", help="the report's heading")
    output.add_argument("--dicom-seg", type=Path, help="the outline as DICOM SEG, for a DICOM source")
    plan = parser.add_argument_group("planning")
    plan.add_argument("--skin", **_NUMBERS, metavar="N", help="X Y [Z] of one point on the skin, or of two")
    plan.add_argument(
        "--avoid", type=Path, action="append", default=[], metavar="MASK", help="a structure to avoid; repeatable"
    )
    if organ == "fibroid":
        size = parser.add_mutually_exclusive_group()
        size.add_argument(
            "--expected-area", **_NUMBERS, metavar="AREA", help="known area in mm², or pixels if uncalibrated"
        )
        size.add_argument("--known-size", **_NUMBERS, metavar="MM", help="one or two known diameters")
        plan.add_argument("--margin", type=number, metavar="MM", help="safety margin inside the fibroid")
        plan.add_argument("--spot", **_NUMBERS, metavar="MM", help="focal spot size: across [along] the beam")
        plan.add_argument("--spot-spacing", **_NUMBERS, metavar="MM", help="between spots: across [along] the beam")
        plan.add_argument("--avoid-distance", type=number, metavar="MM", help="distance to keep from --avoid")
        plan.add_argument("--spots", type=Path, help="write the focal spots (.csv)")
        plan.add_argument("--treatment", type=Path, help="write the treatment region (.seg.nrrd)")
    else:
        plan.add_argument(
            "--biopsy", action="store_true", help="plan a biopsy (implied by --skin, --entry, --trachea, --avoid)"
        )
        plan.add_argument("--entry", **_NUMBERS, metavar="N", help="X Y [Z] of the needle's entry point")
        plan.add_argument("--trachea", type=Path, metavar="MASK", help="the trachea")
        plan.add_argument(
            "--transverse", action="store_true", help="the image is transverse: TI-RADS shape comes from the outline"
        )
        for feature, choices in POINTS.items():
            plan.add_argument(
                f"--{feature}",
                choices=choices,
                nargs="+" if feature == "foci" else None,
                metavar="CHOICE",
                help=f"TI-RADS: {', '.join(choices)}",
            )
    _add_settings(parser, organ)


def _add_table(parser: argparse.ArgumentParser, module: str) -> None:
    parser.set_defaults(module=module)
    parser.add_argument("cases", type=Path, help="a CSV table; see docs/command.md")
    parser.add_argument("--organ", choices=GROUPS, help="for rows without an organ column")
    parser.add_argument("--encoding", default="utf-8-sig", help="the table's encoding (default: UTF-8)")
    parser.add_argument("--split", help="only rows whose split column has this value")
    parser.add_argument("--jobs", type=int, help="processes (default: one a core)")


def build_parser() -> argparse.ArgumentParser:
    """The parser of every subcommand."""
    parser = argparse.ArgumentParser(
        prog="sonocut", description="Outline a lesion in ultrasound from a box. Research use only."
    )
    parser.add_argument("--version", action="version", version=sonocut.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_outline(commands.add_parser("fibroid", help="outline, measure and plan a uterine fibroid"), "fibroid")
    _add_outline(commands.add_parser("nodule", help="outline, measure and plan a thyroid nodule"), "nodule")

    batch = commands.add_parser("batch", help="outline every case of a table; run it again to resume")
    _add_table(batch, "batch")
    batch.add_argument("-o", "--output", type=Path, help="the folder to write (default: beside the table)")
    batch.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help="for rows without a method column")
    batch.add_argument("--boxes", default="", metavar="COLUMN", help="a column that holds 'row0 col0 row1 col1'")
    _add_settings(batch, None)

    evaluate = commands.add_parser("evaluate", help="score a table of cases against its reference masks")
    _add_table(evaluate, "evaluate")
    evaluate.add_argument("--method", choices=METHODS, nargs="+", default=[DEFAULT_METHOD])
    evaluate.add_argument("--boxes", nargs="+", metavar="COLUMN", help="columns that hold 'row0 col0 row1 col1'")
    evaluate.add_argument("-o", "--output", type=Path, help="write each case's metrics (.csv)")
    evaluate.add_argument("--json", action="store_true", help="print the summary as JSON")
    _add_settings(evaluate, None)

    demo = commands.add_parser("demo", help="outline built-in phantoms and write pictures")
    demo.set_defaults(module="demo")
    demo.add_argument(
        "-o", "--output", type=Path, default=Path("sonocut-demo"), help="the folder to write (default: %(default)s)"
    )
    return parser
