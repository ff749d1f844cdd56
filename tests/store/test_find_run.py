import pytest

from harness.core.errors import InputError
from harness.store.run import FINGERPRINT, find_run


def add_run(folder):
    folder.mkdir(parents=True)
    (folder / FINGERPRINT).write_text("{}")
    return folder


def test_a_folder_stands_for_its_only_run(tmp_path):
    only = add_run(tmp_path / "c0ffee")
    assert find_run(tmp_path).folder == only
    add_run(tmp_path / "decade")
    with pytest.raises(InputError, match="holds 2 runs"):
        find_run(tmp_path)


def test_an_empty_name_is_not_the_start_of_a_hash(tmp_path):
    add_run(tmp_path / "runs/direct.c0ffee.1")
    with pytest.raises(InputError, match="empty"):
        find_run("", tmp_path, tmp_path)
