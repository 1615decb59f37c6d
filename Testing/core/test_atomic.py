"""Outputs appear together or not at all."""

import os

import pytest

from sonocut import SonoCutError
from sonocut.atomic import check_outputs, together


def test_if_one_output_cannot_take_its_place_the_others_are_put_back(tmp_path):
    def write():
        with together() as scratch:
            for name in ("old", "new", "blocked"):
                scratch(tmp_path / name).write_text("now")

    (tmp_path / "old").write_text("before")
    (tmp_path / "blocked").mkdir()
    with pytest.raises(SonoCutError, match="blocked cannot be written"):
        write()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blocked", "old"]
    assert (tmp_path / "old").read_text() == "before"


def test_an_output_is_never_an_input_a_folder_or_another_output(tmp_path):
    (tmp_path / "scan").write_text("pixels")
    (tmp_path / "link").symlink_to(tmp_path / "scan")
    for names, cause in ((["link"], "overwrite the input"), ([""], "is a folder"), (["a", "b/../a"], "both named")):
        with pytest.raises(SonoCutError, match=cause):
            check_outputs([tmp_path / name for name in names], [tmp_path / "scan", None])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SonoCutError, match="device or a pipe"):
        check_outputs([tmp_path / "pipe"], [])


def test_outputs_that_replace_files_leave_nothing_else_behind(tmp_path):
    for text in ("before", "now"):
        with together() as scratch:
            for name in ("a.csv", "b" * 250 + ".csv"):
                scratch(tmp_path / name).write_text(text)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["now", "now"]
