"""What the user knows of a lesion, as a `Recipe` to outline it and as a `Lesion`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from sonocut.cli.options import LesionOptions, Numbers, ProtocolOptions
from sonocut.errors import SonoCutError
from sonocut.kinds import Method
from sonocut.model.lesion import KnownSize, Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.plan.features import Worksheet, checked_choices
from sonocut.plan.protocol import Protocol, read_protocol
from sonocut.workflow.outlining import Recipe


def known_size_of(options: LesionOptions) -> KnownSize:
    """The size from an earlier examination. Of several tumours' areas, it is their sum."""
    return KnownSize(options.known_size, sum(options.expected_area) if options.expected_area else None)


def recipe_of(options: LesionOptions, method: Method, settings: Mapping[str, Any]) -> Recipe:
    """How to outline the lesion."""
    if len(options.expected_area) > 1:
        return Recipe(options.organ, method, settings, tumour_areas=tuple(options.expected_area))
    return Recipe(options.organ, method, settings, known_size_of(options))


def lesion_of(options: LesionOptions, views: Sequence[View], worksheet: Worksheet, protocol: Protocol | None) -> Lesion:
    """The lesion with its views. Without a name of its own, it has its organ's."""
    checked_choices(worksheet)
    return Lesion(
        name=options.name or ORGANS[options.organ].term.name,
        organ=options.organ,
        views=tuple(views),
        location=options.location,
        worksheet=worksheet,
        known_size=known_size_of(options),
        wants_biopsy=options.biopsy,
        protocol=protocol,
    )


def protocol_of(options: ProtocolOptions) -> Protocol | None:
    """The device's protocol, if any of it is given. It must then be whole."""
    if options == ProtocolOptions():
        return None
    spot_across, spot_along = _across_and_along(options.spot, "--spot")
    spacing_across, spacing_along = _across_and_along(options.spot_spacing, "--spot-spacing")
    if len(options.tilt) > 2:
        raise SonoCutError("--tilt takes one angle, or two in a volume.")
    tilt, side_tilt = (*options.tilt, None, None)[:2]
    typed: dict[str, Any] = {
        "name": options.protocol_name or None,
        "margin_mm": options.safety_margin,
        "avoid_mm": options.avoid_distance,
        "spot_across_mm": spot_across,
        "spot_along_mm": spot_along,
        "spacing_across_mm": spacing_across,
        "spacing_along_mm": spacing_along,
        "aperture_mm": options.aperture,
        "focal_length_mm": options.focal_length,
        "max_tilt_deg": options.max_tilt,
        "tilt_deg": tilt,
        "side_tilt_deg": side_tilt,
    }
    saved = Protocol() if options.protocol is None else read_protocol(options.protocol)
    protocol = dataclasses.replace(saved, **{name: value for name, value in typed.items() if value is not None})
    protocol.check()
    if None in (protocol.margin_mm, protocol.spot_across_mm, protocol.spacing_across_mm):
        raise no_protocol()
    return protocol


def no_protocol() -> SonoCutError:
    """The error for a HIFU plan that is asked for without the device's numbers."""
    return SonoCutError("A HIFU plan needs --margin, --spot and --spot-spacing from the device, or a --protocol file.")


def _across_and_along(lengths: Numbers, option: str) -> tuple[float | None, float | None]:
    """One length stands for both."""
    if len(lengths) > 2:
        raise SonoCutError(f"{option} takes one length, or two: across and along the beam.")
    return (lengths[0], lengths[-1]) if lengths else (None, None)
