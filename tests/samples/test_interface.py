"""Names may be added to a release's, but none may go. `interface.py` writes the lists."""

from tests.samples.interface import FOLDER, names


def test_every_released_name_is_still_there(tmp_path):
    lists = [path.read_text("utf-8").splitlines() for path in FOLDER.glob("interface-*.txt")]
    assert sorted(set.union(*map(set, lists)) - set(names(tmp_path))) == []
