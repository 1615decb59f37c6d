"""The groups of options that several subcommands take. Each fills the group of the same name in `options`."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from sonocut.errors import SonoCutError
from sonocut.kinds import Plane
from sonocut.plan.features import POINTS, Feature
from sonocut.read.cells import column_of, parse_numbers
from sonocut.settings import GROUPS, Setting

Parser = argparse.ArgumentParser


def number(text: str) -> float:
    """A number as typed, with a decimal point or comma."""
    try:
        # As in a table with commas: only a comma may group thousands.
        numbers = parse_numbers(text, ",")
    except SonoCutError as error:
        raise argparse.ArgumentTypeError(f"it is {error}") from None
    if len(numbers) != 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not one number")
    return numbers[0]


def _add_numbers(group: argparse._ActionsContainer, option: str, metavar: str, text: str) -> None:
    group.add_argument(option, type=number, nargs="+", metavar=metavar, help=text)


def _add_repeatable_numbers(group: argparse._ActionsContainer, option: str, text: str) -> None:
    group.add_argument(option, type=number, nargs="+", action="append", metavar="N", help=f"{text}; repeatable")


def add_image(parser: Parser) -> None:
    """The image, and what its file cannot tell."""
    parser.add_argument("file", type=Path, help="a picture, NRRD, NIfTI, MetaImage, DICOM, a video clip or a folder")
    parser.add_argument("--frame", type=int, metavar="N", help="the frame or slice that is meant, from 0")
    group = parser.add_argument_group("what the file cannot tell")
    scale = group.add_mutually_exclusive_group()
    _add_numbers(scale, "--spacing", "MM", "mm a pixel: one number, or X Y [Z]; replaces the file's")
    scale.add_argument(
        "--scale-line",
        type=number,
        nargs=5,
        metavar=("X0", "Y0", "X1", "Y1", "MM"),
        help="a line of known length on the scale bar",
    )
    _add_numbers(group, "--beam", "N", "the beam's direction as X Y [Z]: 0 1 0 is down the rows of a volume")
    group.add_argument("--slice-spacing", type=number, metavar="MM", help="the frames are a volume, this far apart")
    group.add_argument("--series", type=int, metavar="N", help="which of the series that a folder holds, from 1")
    group.add_argument("--time", type=int, metavar="N", help="which of several volumes in time, from 0")
    group.add_argument("--data-type", metavar="NAME", help="which DICOM data type (default: the tissue image)")


def add_prompt(parser: Parser) -> None:
    """Where the lesion is."""
    group = parser.add_argument_group("where the lesion is")
    where = group.add_mutually_exclusive_group(required=True)
    _add_numbers(where, "--box", "N", "X0 Y0 X1 Y1 in columns and rows, or X0 Y0 Z0 X1 Y1 Z1 in a volume")
    where.add_argument("--roi", type=Path, metavar="FILE", help="a Slicer ROI file (.mrk.json) in place of --box")
    _add_numbers(where, "--calipers", "N", "X Y of both ends of one diameter, then of the diameter across it")
    where.add_argument(
        "--mask", type=Path, metavar="FILE", help="an outline to correct with points, or to take as it is"
    )
    group.add_argument("--tight", action="store_true", help="the box touches the lesion on every side")
    add_segment(group)
    _add_repeatable_numbers(group, "--inside", "X Y [Z] of a point that must be inside the outline")
    _add_repeatable_numbers(group, "--outside", "X Y [Z] of a point that must be outside the outline")
    group.add_argument("--track", action="store_true", help="follow it through a cine, and measure where it is largest")


def add_segment(group: argparse._ActionsContainer) -> None:
    """The choice among a mask's segments."""
    group.add_argument("--segment", metavar="NAME", help="which of the mask's segments")


def add_lesion(parser: Parser) -> None:
    """What the report calls the lesion and its view."""
    group = parser.add_argument_group("the lesion")
    group.add_argument("--name", help="what to call the lesion")
    group.add_argument("--location", help="where it lies, in your words")
    plane = group.add_mutually_exclusive_group()
    for name in Plane:
        plane.add_argument(f"--{name}", dest="plane", action="store_const", const=name, help=f"the image is {name}")


def add_known_size(parser: Parser) -> None:
    """A fibroid's size from an earlier examination."""
    size = parser.add_argument_group("known size").add_mutually_exclusive_group()
    _add_numbers(size, "--expected-area", "AREA", "known area in mm², or pixels if uncalibrated")
    _add_numbers(size, "--known-size", "MM", "one or two known diameters")


def add_worksheet(parser: Parser) -> None:
    """A nodule's TI-RADS worksheet."""
    group = parser.add_argument_group("TI-RADS worksheet", "On a --transverse image the shape comes from the outline.")
    for feature, choices in POINTS.items():
        group.add_argument(
            f"--{feature}",
            choices=choices,
            nargs="+" if feature == Feature.FOCI else None,
            metavar="CHOICE",
            help=", ".join(choices),
        )


def _add_surroundings(group: argparse._ActionsContainer) -> None:
    _add_numbers(group, "--skin", "N", "X Y [Z] of one point on the skin, or of two")
    group.add_argument("--avoid", type=Path, action="append", metavar="MASK", help="a structure to avoid; repeatable")
    _add_repeatable_numbers(group, "--avoid-box", "a box round a structure to avoid")
    group.add_argument("--avoid-name", action="extend", nargs="+", metavar="NAME", help="for the masks, then the boxes")


def add_biopsy_plan(parser: Parser) -> None:
    """The marks for a needle's path."""
    group = parser.add_argument_group("biopsy plan", "Any of these asks for a plan.")
    group.add_argument("--biopsy", action="store_true", help="plan a biopsy")
    _add_surroundings(group)
    _add_numbers(group, "--entry", "N", "X Y [Z] of the needle's entry point")
    group.add_argument("--trachea", type=Path, metavar="MASK", help="the trachea")
    _add_numbers(group, "--trachea-box", "N", "a box round the trachea")
    _add_repeatable_numbers(group, "--vessel-box", "a box round a vessel")


def add_hifu_plan(parser: Parser) -> None:
    """The marks for a HIFU plan, and its files."""
    group = parser.add_argument_group("HIFU plan", "It needs the device's protocol.")
    _add_surroundings(group)
    group.add_argument("--spots", type=Path, metavar="FILE", help="write the focal spots (.csv)")
    group.add_argument("--treatment", type=Path, metavar="FILE", help="write the treatment region (.seg.nrrd)")
    group.add_argument("--save-protocol", type=Path, metavar="FILE", help="write the protocol (.json), to use again")
    after = parser.add_argument_group("after treatment").add_mutually_exclusive_group()
    after.add_argument("--non-perfused", type=Path, metavar="MASK", help="the part that takes up no contrast")
    _add_numbers(after, "--non-perfused-box", "N", "a box round that part")
    add_protocol(parser)


def add_protocol(parser: Parser) -> None:
    """A HIFU device's protocol."""
    group = parser.add_argument_group("HIFU protocol", "A number that is typed replaces the file's.")
    group.add_argument("--protocol", type=Path, metavar="FILE", help="a saved protocol (.json)")
    group.add_argument("--protocol-name", metavar="NAME", help="what to call the protocol")
    group.add_argument("--margin", dest="safety_margin", type=number, metavar="MM", help="safety margin in the fibroid")
    _add_numbers(group, "--spot", "MM", "focal spot size: across [along] the beam")
    _add_numbers(group, "--spot-spacing", "MM", "between spots: across [along] the beam")
    group.add_argument("--avoid-distance", type=number, metavar="MM", help="distance to keep from what is avoided")
    group.add_argument("--aperture", type=number, metavar="MM", help="the transducer's diameter")
    group.add_argument("--focal-length", type=number, metavar="MM", help="from the transducer to its focus")
    group.add_argument("--max-tilt", type=number, metavar="DEGREES", help="how far the device can lean")
    _add_numbers(group, "--tilt", "DEGREES", "lean the beam towards the later columns [and sideways, in a volume]")


def add_output(parser: Parser, needs_segmentation: bool) -> None:
    """What to write and print for one image."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", type=Path, required=needs_segmentation, help="the segmentation to write (.seg.nrrd)"
    )
    group.add_argument("--json", action="store_true", help="print one JSON object")
    group.add_argument("--overlay", type=Path, help="the picture (default: beside the output, as .overlay.png)")
    group.add_argument("--csv", type=Path, help="the measurements as a table")
    group.add_argument("--report", type=Path, help="a report to print (.html)")
    group.add_argument("--text", type=Path, help="the findings as plain text")
    group.add_argument("--title", help="the report's heading")
    group.add_argument("--dicom-seg", type=Path, help="the outline as DICOM SEG, for a DICOM source")


def add_table(parser: Parser, what: str = "a CSV table; see docs/command.md") -> None:
    """A table of cases."""
    parser.add_argument("cases", type=Path, metavar="TABLE", help=what)
    parser.add_argument("--encoding", help="the table's encoding (default: UTF-8)")
    parser.add_argument("--split", help="only rows whose split column has this value")
    parser.add_argument("--organ", choices=[str(organ) for organ in GROUPS], help="for rows without an organ column")
    parser.add_argument("--tight", action="store_true", help="the boxes touch the lesions on every side")
    parser.add_argument("--calipers", action="store_true", help="outline from the calipers column, in place of boxes")
    parser.add_argument("--masks", type=column_of, metavar="COLUMN", help="a column of outlines to start from")


def add_settings(parser: Parser, settings: Mapping[str, Setting]) -> None:
    """An option for each setting."""
    group = parser.add_argument_group("settings", "Each belongs to some methods only; see docs/settings.md.")
    for name, setting in settings.items():
        is_text = isinstance(setting.default, str)
        default = f"{setting.default} {setting.unit}".strip()
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=str if is_text else number,
            choices=setting.choices or None,
            metavar=None if is_text else "N",
            help=f"{setting.help} Default: {default}." if default else setting.help,
        )
