"""What a release saved or pickled opens in every later one, and predicts to the last bit."""

import json
import pickle
import struct

import pytest
from saved_models.samples import FOLDER, order_summary, shop_summary, summary

import bocage
from bocage.model.container import VERSION

SAVED = sorted([*FOLDER.rglob("*.bocage"), *FOLDER.rglob("*.pickle")])


def answers(name, thing):
    if name.startswith("shops_"):
        return shop_summary(name.removeprefix("shops_"), thing)
    return order_summary(thing) if name.startswith("orders_") else summary(thing)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: str(path.relative_to(FOLDER)))
def test_it_predicts_as_it_did_and_also_once_stored_again(path):
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    thing = bocage.load(path) if path.suffix == ".bocage" else pickle.loads(path.read_bytes())
    assert answers(path.stem, thing) == expected
    assert answers(path.stem, pickle.loads(pickle.dumps(thing))) == expected


def test_there_are_samples_of_every_version():
    assert {f"version_{number}" for number in range(1, VERSION + 1)} <= {
        path.parent.name for path in SAVED
    }


def test_a_file_of_a_later_version_is_refused_by_its_number(tmp_path):
    content = bytearray((FOLDER / "version_3" / "linear_leaves.bocage").read_bytes())
    struct.pack_into("<I", content, 8, VERSION + 1)
    (tmp_path / "later.bocage").write_bytes(content)
    with pytest.raises(ValueError, match=f"format version {VERSION + 1}.*newer bocage"):
        bocage.load(tmp_path / "later.bocage")
