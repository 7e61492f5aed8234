"""A saved classifier behind HTTP, with drift warnings and reason codes. Needs Flask.

Run by itself, it trains a model, serves it on this machine, and sends it a few requests. To serve
your own, give it the model's file and a JSON list of rows that reasons are to compare with:

    flask --app 'serve_over_http:create_app("model.bocage", "background.json")' run
"""

import json
import threading
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from flask import Flask, request
from werkzeug.exceptions import BadRequest, HTTPException
from werkzeug.serving import make_server

import bocage


def create_app(model_file: str | Path, background_file: str | Path) -> Flask:
    # Loaded once, and shared by the server's threads. Each request gets one core.
    model = bocage.Predictor.load(model_file, n_jobs=1)
    background = json.loads(Path(background_file).read_text(encoding="utf-8"))
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**20

    def posted_rows() -> list[dict[str, Any]]:
        rows = request.get_json()
        rows = [rows] if isinstance(rows, dict) else rows
        if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
            raise BadRequest("Send one row as a JSON object, or a list of them.")
        return rows

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        rows = posted_rows()
        report = model.check(rows)
        if report.drifted:
            app.logger.warning("%s", report)
        return {
            "classes": model.classes_.tolist(),
            "probabilities": model.predict_proba(rows).tolist(),
            "drifted": report.drifted,
        }

    @app.post("/reasons")
    def reasons() -> list[dict[str, Any]]:
        """What each column adds to each row's score, against the background's mean."""
        values = model.shap_values(posted_rows(), background=background)
        return [dict(zip(model.feature_names_in_, row, strict=True)) for row in values.tolist()]

    @app.errorhandler(ValueError)
    def bad_rows(error: ValueError) -> tuple[dict[str, Any], int]:
        """bocage's errors name the column and the way out, which is what the caller needs."""
        return {"error": str(error)}, 422

    @app.errorhandler(HTTPException)
    def bad_request(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    return app


def simulate_loans(count: int, seed: int) -> tuple[list[dict[str, Any]], np.ndarray]:
    random = np.random.default_rng(seed)
    income = random.lognormal(10.5, 0.5, count).round()
    purpose = random.choice(["car", "home", "study"], count)
    days = random.integers(0, 3_000, count)
    opened = (np.datetime64("2025-01-01") - days).astype(str)
    risk = 2 * (days < 400) + (purpose == "car") - income / 20_000 + random.logistic(size=count)
    rows = [
        {"income": None if day % 20 == 0 else amount, "purpose": use, "opened": date}
        for amount, use, date, day in zip(*map(list, (income, purpose, opened, days)), strict=True)
    ]
    return rows, np.where(risk > 0, "default", "repaid")


def post(port: int, path: str, body: str) -> tuple[int, Any]:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


def main() -> None:
    rows, outcomes = simulate_loans(5_000, seed=0)
    with TemporaryDirectory() as folder:
        model_file, background_file = Path(folder, "model.bocage"), Path(folder, "background.json")
        bocage.LGBMClassifier(n_estimators=50, num_leaves=8).fit(rows, outcomes).save(model_file)
        background_file.write_text(json.dumps(rows[:100]), encoding="utf-8")
        server = make_server("127.0.0.1", 0, create_app(model_file, background_file), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    row = {"income": 21_000, "purpose": "car", "opened": "2024-11-02"}
    print("One row:", *post(server.port, "/predict", json.dumps(row)))
    print("Its reasons:", *post(server.port, "/reasons", json.dumps(row)))
    in_thousands = [row | {"income": (row["income"] or 0) / 1000} for row in rows[:200]]
    _, answer = post(server.port, "/predict", json.dumps(in_thousands))
    print("Drift, once incomes come in thousands:", answer["drifted"])
    print("A bad date:", *post(server.port, "/predict", json.dumps(row | {"opened": "2/11/24"})))
    server.shutdown()


if __name__ == "__main__":
    main()
