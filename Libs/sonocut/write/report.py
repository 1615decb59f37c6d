"""A self-contained page that prints on one sheet."""

import base64
import io
from collections.abc import Iterable
from html import escape

import sonocut
from sonocut.summary import Summary
from sonocut.write import picture
from sonocut.write.text import Row, with_unit

_STYLE = """
@page { margin: 12mm }
body { font: 9.5pt/1.3 sans-serif; color: #111; max-width: 180mm; margin: 0 auto; padding: 3mm }
h1, th, td, p { overflow-wrap: anywhere }
h1 { font-size: 15pt; margin: 0 } h2 { font-size: 11pt; margin: 3mm 0 1mm; border-bottom: 1px solid #999 }
p { margin: 1.5mm 0 } img { display: block; max-width: 100%; max-height: 82mm; margin: 3mm auto 1mm }
.figures { display: grid; grid-template-columns: 2fr 3fr; gap: 8mm; align-items: start }
table { width: 100%; border-collapse: collapse } th { font-weight: normal; text-align: left }
td { text-align: right; min-width: 20mm }
tr + tr { border-top: 1px solid #e4e4e4 } .doubt { border: 1.5px solid #b45309; padding: 1.5mm 2mm }
.small { font-size: 8pt; color: #444 } .key { text-align: center } .key b { font-size: 11pt; text-shadow: 0 0 1px #000 }
"""


def _table(title: str, rows: Iterable[Row]) -> str:
    cells = "".join(
        f"<tr><th>{escape(label)}</th><td>{escape(with_unit(value, unit))}</td></tr>" for label, value, unit in rows
    )
    return f"<section><h2>{title}</h2><table>{cells}</table></section>" if cells else ""


def report_html(summary: Summary) -> str:
    """The page. It runs no script and loads nothing."""
    png = io.BytesIO()
    picture.draw_picture(summary).save(png, "PNG")
    key = {"outline": picture.OUTLINE, "diameters": picture.DIAMETER}
    if summary.biopsy or summary.hifu:
        key["plan"] = picture.PLAN
    if summary.biopsy and summary.biopsy.path and summary.biopsy.path.crosses:
        key["blocked path"] = picture.BLOCKED
    if summary.avoid:
        key["to avoid"] = picture.AVOID
    legend = " &nbsp; ".join(f'<b style="color:{colour}">■</b> {name}' for name, colour in key.items())
    if summary.mask.ndim == 3:
        legend += " &nbsp; One slice; lines are projected onto it."
    doubts = [f"Needs review: {summary.review_reason}"] if summary.review_reason else []
    if summary.calibration.spacing is None:
        doubts.append(f"Uncalibrated, so sizes are in pixels: {summary.calibration.reason}.")
    # A weights file is named without its folder, which may hold a user's name.
    values = {
        name: str(value).replace("\\", "/").rpartition("/")[2] or "shipped" for name, value in summary.settings.items()
    }
    settings = ", ".join(f"{name} {value}" for name, value in values.items()) or "none"
    method = f"Method: {summary.method}. Settings: {settings}."
    if summary.calibration.spacing:
        method += f" Spacing: {' x '.join(f'{step:.4g}' for step in summary.calibration.spacing[::-1])} mm."
    if summary.tirads:
        method += " TI-RADS is a clinician's worksheet, with values from secondary sources; it is no diagnosis."
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{escape(summary.title)}</title><style>{_STYLE}</style></head><body>
<h1>{escape(summary.title)}</h1>
<p><strong>Research use only.</strong> SonoCut {sonocut.__version__} is not a medical device.</p>
{"".join(f'<p class="doubt">{escape(doubt)}</p>' for doubt in doubts)}
<img alt="The lesion with its outline" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">
<p class="small key">{legend}</p>
<div class="figures">{_table("Measurements", summary.measurements.rows())}{_table("Plan", summary.plan_rows())}</div>
<p class="small">{escape(method)}</p>
</body></html>
"""
