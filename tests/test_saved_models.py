"""What a release saved or pickled opens in every later one, and predicts to the last bit."""

import json
import pickle

import pytest
from saved_models.samples import FOLDER, shop_summary, summary

import bocage

SAVED = sorted([*FOLDER.rglob("*.bocage"), *FOLDER.rglob("*.pickle")])


def answers(name, thing):
    if name.startswith("shops_"):
        return shop_summary(name.removeprefix("shops_"), thing)
    return summary(thing)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: str(path.relative_to(FOLDER)))
def test_it_predicts_as_it_did_and_also_once_stored_again(path):
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    thing = bocage.load(path) if path.suffix == ".bocage" else pickle.loads(path.read_bytes())
    assert answers(path.stem, thing) == expected
    assert answers(path.stem, pickle.loads(pickle.dumps(thing))) == expected
