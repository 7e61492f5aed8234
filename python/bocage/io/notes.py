"""What a peer's format would lose, as one word of text that the peer skips and our readers use."""

from dataclasses import replace
from typing import Any

from bocage._core import Link
from bocage.data import Schema
from bocage.data.columns import Kind
from bocage.io import container
from bocage.io.importing import Task
from bocage.model import Model

KEY = "bocage"

_TIMES = (Kind.DATETIME, Kind.ZONED, Kind.DURATION)


def write_notes(model: Model, **particulars: Any) -> str:
    """The notes on a model. `particulars` are for the reader of one format."""
    ensemble = model.ensemble
    has_class_shares = ensemble.average and ensemble.link == Link.identity
    notes = {
        "classes": None if has_class_shares else model.classes,  # shares become plain outputs
        "times": {at: kind.name for at, kind in model.schema.kinds.items() if kind in _TIMES},
        "needs_offset": model.needs_offset,
        "takes_offset": model.attributes.get("takes_offset", False),
        **particulars,
    }
    return b"".join(container.encode(notes, str)).hex()


def refuse_object_labels(model: Model) -> None:
    """Raise if the class labels would not come back from the notes as they are."""

    def refuse(label: Any) -> None:
        raise ValueError(
            f"The file cannot hold the label {label!r}, a {type(label).__name__}. Use text or "
            "numbers as labels, or save with pickle."
        )

    container.encode(model.classes, refuse)


def read_notes(word: str | None) -> dict[str, Any]:
    """The inverse of `write_notes`. Labels that were Python objects come back as text."""
    return dict(container.decode(memoryview(bytes.fromhex(word)), str)) if word else {}


def task_in(notes: dict[str, Any]) -> Task | None:
    """What the notes say of the estimator. They do not tell a ranker from a regressor."""
    return None if notes.get("classes") is None else "classification"


def with_notes(model: Model, notes: dict[str, Any]) -> Model:
    """A model that was read from a peer's format, with what the notes restore."""
    if not notes:
        return model
    schema = model.schema.arguments()
    offset = {"takes_offset": True} if notes["takes_offset"] else {}
    return replace(
        model,
        schema=Schema(**schema | {"kinds": schema["kinds"] | notes["times"]}),
        classes=notes["classes"],
        needs_offset=notes["needs_offset"],
        attributes={**model.attributes, **offset},
    )
