"""The example's service, called on loopback with good, drifted and malformed requests."""

import json
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from werkzeug.serving import make_server

import bocage

EXAMPLE = runpy.run_path(Path(__file__).resolve().parents[1] / "examples/serve_over_http.py")
TRAINING, OUTCOMES = EXAMPLE["simulate_loans"](2000, seed=0)
ROWS, _ = EXAMPLE["simulate_loans"](200, seed=1)


def frame(rows):
    return pd.DataFrame(rows).astype({"opened": "datetime64[s]"})


@pytest.fixture(scope="module")
def model():
    return bocage.LGBMClassifier(n_estimators=10).fit(frame(TRAINING), OUTCOMES)


@pytest.fixture(scope="module")
def post(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    model.save(folder / "model")
    (folder / "background").write_text(json.dumps(TRAINING[:50]))
    app = EXAMPLE["create_app"](folder / "model", folder / "background")
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    yield lambda body, path="/predict": EXAMPLE["post"](
        server.port, path, body if isinstance(body, str) else json.dumps(body)
    )
    server.shutdown()
    thread.join()


def test_good_rows_get_the_models_answers_alone_and_together(model, post):
    expected = model.predict_proba(frame(ROWS)).tolist()
    answer = {"classes": ["default", "repaid"], "probabilities": expected, "drifted": []}
    assert post(ROWS) == (200, answer)
    with ThreadPoolExecutor(4) as callers:
        alone = [answer["probabilities"][0] for _, answer in callers.map(post, ROWS[:20])]
    assert alone == expected[:20]


def test_reasons_add_up_to_the_distance_from_the_background(model, post):
    status, reasons = post(ROWS[:5], "/reasons")
    mean = model.decision_function(frame(TRAINING[:50])).mean()
    assert status == 200
    np.testing.assert_allclose(
        [sum(each.values()) for each in reasons], model.decision_function(frame(ROWS[:5])) - mean
    )


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("income", lambda income: income and income * 100),
        ("income", lambda income: None),
        ("purpose", {"car": "C", "home": "H", "study": "S"}.get),
        ("opened", lambda date: "19" + date[2:]),
    ],
)
def test_a_drifted_feed_is_answered_and_named(post, column, change):
    status, answer = post([row | {column: change(row[column])} for row in ROWS])
    assert (status, answer["drifted"], len(answer["probabilities"])) == (200, [column], len(ROWS))


@pytest.mark.parametrize("path", ["/predict", "/reasons"])
@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('{"income": 5', 400, "could not understand"),
        ("null", 400, "JSON object"),
        ([], 400, "JSON object"),
        ([[1, 2, 3]], 400, "JSON object"),
        ({}, 422, "lacks columns"),
        ({"income": 5}, 422, "lacks columns"),
        ([ROWS[0], {"income": 5}], 422, "'purpose' is not in row 1"),
        (ROWS[0] | {"income": "a lot"}, 422, "'income' held numbers"),
        (ROWS[0] | {"income": 10**400}, 422, "'income' holds an integer too large"),
        (ROWS[0] | {"purpose": {"kind": "car"}}, 422, "'purpose' holds values of type dict"),
        (ROWS[0] | {"opened": "2/11/24"}, 422, "'opened' held dates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_told_why(post, path, body, status, message):
    found, answer = post(body, path)
    assert found == status
    assert message in answer["error"]
    assert post(ROWS[0], path)[0] == 200
