"""The planning options of `sonocut fibroid` and `sonocut nodule`."""

import argparse
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from sonocut.cli.job import Job
from sonocut.errors import SonoCutError
from sonocut.plan.tirads import POINTS, score_tirads
from sonocut.read.masks import read_mask
from sonocut.summary import Summary


def array_points(typed: Sequence[float] | None, ndim: int, option: str) -> np.ndarray:
    """X Y [Z] numbers as points in array order."""
    if len(typed or ()) % ndim:
        raise SonoCutError(f"{option} takes {'X Y Z' if ndim == 3 else 'X Y'} for each point.")
    return np.reshape(typed or (), (-1, ndim))[:, ::-1]


def _fibroid(options: argparse.Namespace, summary: Summary, skin: np.ndarray) -> dict[str, Any]:
    needed = (options.margin, options.spot, options.spot_spacing)
    if all(value is None for value in (*needed, options.spots, options.treatment, options.skin)) and not summary.avoid:
        return {}
    if None in needed:
        raise SonoCutError("A HIFU plan needs --margin, --spot and --spot-spacing, from the device's protocol.")
    from sonocut.plan.hifu import plan_hifu

    sizes = dict(zip(("margin_mm", "spot_mm", "spot_spacing_mm"), needed, strict=True))
    return {
        "hifu": plan_hifu(
            summary.mask,
            summary.calibration.spacing,
            **sizes,
            avoid=summary.avoid,
            avoid_mm=options.avoid_distance,
            skin=skin,
        )
    }


def _nodule(options: argparse.Namespace, job: Job, summary: Summary, skin: np.ndarray) -> dict[str, Any]:
    plans: dict[str, Any] = {}
    if options.biopsy or options.skin or options.entry or options.trachea or summary.avoid:
        from sonocut.plan.biopsy import plan_biopsy

        trachea = read_mask(options.trachea, summary.mask.shape, job.frame) if options.trachea else None
        entry = array_points(options.entry, summary.mask.ndim, "--entry")
        plans["biopsy"] = plan_biopsy(
            summary.mask,
            summary.calibration.spacing,
            image=summary.image,
            skin=skin,
            entry=entry,
            trachea=trachea,
            avoid=summary.avoid,
        )
        plans["avoid"] = summary.avoid | ({} if trachea is None else {"trachea": trachea})
    features = {name: value for name in POINTS if (value := getattr(options, name))}
    if features or options.transverse:
        plans["tirads"] = score_tirads(summary.measurements, transverse=options.transverse, **features)
    return plans


def with_plans(options: argparse.Namespace, job: Job, summary: Summary) -> Summary:
    """The summary with the plans that the options ask for."""
    names = [path.name.partition(".")[0] for path in options.avoid]
    avoid = {
        name if names.count(name) == 1 else f"{name} {number}": read_mask(path, summary.mask.shape, job.frame)
        for number, (name, path) in enumerate(zip(names, options.avoid, strict=True), 1)
    }
    summary = dataclasses.replace(summary, avoid=avoid, title=options.title or summary.title)
    skin = array_points(options.skin, summary.mask.ndim, "--skin")
    plans = _fibroid(options, summary, skin) if job.organ == "fibroid" else _nodule(options, job, summary, skin)
    return dataclasses.replace(summary, **plans)


def plan_facts(summary: Summary) -> dict[str, Any]:
    """The plans for JSON, with points as X Y [Z]."""

    def plain(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {
            name: value[..., ::-1].tolist() if isinstance(value, np.ndarray) else value
            for name, value in pairs
            if name not in ("treatment", "spot_radii")
        }

    plans = {"biopsy": summary.biopsy, "tirads": summary.tirads, "hifu": summary.hifu}
    return {name: dataclasses.asdict(plan, dict_factory=plain) for name, plan in plans.items() if plan}
