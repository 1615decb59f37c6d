import dataclasses
import os
import subprocess
import sys

import pytest

from sonocut import SonoCutError
from sonocut.plan.protocol import Protocol, read_protocol, write_protocol
from Testing.shared import ROOT

PROTOCOL = Protocol("Gerät 2", 4, 10, 3, 8.5, 3, 6, aperture_mm=200, focal_length_mm=170, max_tilt_deg=15)


def test_a_protocol_comes_back_from_its_file_without_the_patients_tilt(tmp_path):
    write_protocol(tmp_path / "device.json", dataclasses.replace(PROTOCOL, tilt_deg=12))
    assert read_protocol(tmp_path / "device.json") == PROTOCOL


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_typed_in_an_editor_is_read_and_named_after_itself(tmp_path, encoding):
    (tmp_path / "Ward 3.json").write_text('{\r\n"margin_mm": 4\r\n}', encoding)
    assert read_protocol(tmp_path / "Ward 3.json") == Protocol("Ward 3", margin_mm=4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("margin = 4", "not a JSON file"),
        ("[4]", "holds no HIFU protocol"),
        ('{"lesions": []}', "holds no HIFU protocol"),
        ('{"format": 2, "margin_mm": 4}', "newer SonoCut"),
        ('{"margin_mm": 4, "apperture_mm": 100}', "unknown entry, 'apperture_mm'"),
        ('{"margin_mm": "4,5"}', "margin_mm must be a number"),
        ('{"margin_mm": true}', "margin_mm must be a number"),
        ('{"margin_mm": NaN}', "safety margin must be from"),
        ('{"aperture_mm": 100}', "both its aperture and its focal length"),
    ],
)
def test_a_file_that_is_no_sound_protocol_is_refused(tmp_path, text, cause):
    (tmp_path / "device.json").write_text(text)
    with pytest.raises(SonoCutError, match=cause):
        read_protocol(tmp_path / "device.json")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SonoCutError, match=r"absent\.json cannot be read"):
        read_protocol(tmp_path / "absent.json")


def test_what_slicer_imports_at_start_up_loads_no_numpy():
    code = "import sys, sonocut.plan.protocol, sonocut.plan.tirads, sonocut.plan.status, sonocut.colours\n"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "Libs")}
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], env=environment, check=True)
