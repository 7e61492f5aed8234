"""What a peer's format would lose, as one word of text that the peer skips and our readers use."""

from dataclasses import replace
from typing import Any

from bocage._core import Link
from bocage.data.targets import Task
from bocage.io.flattening import PeerCategories
from bocage.io.vector_leaves import boosts_vectors, rejoined
from bocage.model import Model, container
from bocage.model.attributes import SPARSE_FEATURES
from bocage.model.survival import BASELINE_HAZARD, is_survival

KEY = "bocage"

_SCHEMA_ARGUMENTS = ("kinds", "declared", "literal_levels", "level_types", "peer")
_ATTRIBUTES = ("takes_offset", SPARSE_FEATURES, BASELINE_HAZARD)
_OF_CURVES = ("name", "aft_noise", "aft_scale")


def write_notes(model: Model, categories: PeerCategories, **particulars: Any) -> str:
    """The notes on a model. `particulars` are for the reader of one format."""
    ensemble, schema = model.ensemble, model.schema.arguments()
    has_class_shares = ensemble.average and ensemble.link == Link.identity
    for_curves = {key: model.loss[key] for key in _OF_CURVES if key in model.loss}
    notes = {
        "classes": None if has_class_shares else model.classes,  # shares become plain outputs
        "schema": {name: schema[name] for name in _SCHEMA_ARGUMENTS},
        "unlisted_levels": {
            feature: int(numbers.max(initial=-1)) + 1
            for feature, numbers in categories.numbers.items()
            if not len(categories.lists.get(feature, ()))
        },
        "needs_offset": model.needs_offset,
        "attributes": {
            name: model.attributes[name] for name in _ATTRIBUTES if name in model.attributes
        },
        **({"loss": for_curves} if is_survival(model.loss) else {}),
        **({"vector_leaves": True} if boosts_vectors(model) else {}),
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
    if notes.get("vector_leaves"):
        model = rejoined(model)
    unlisted = {feature: range(count) for feature, count in notes["unlisted_levels"].items()}
    coded = set(model.schema.coded) - unlisted.keys()
    return replace(
        model,
        schema=model.schema.replaced(
            levels=unlisted | model.schema.levels,
            coded=coded,
            **notes["schema"],
            **notes.get("missing", {}),
        ),
        classes=notes["classes"],
        needs_offset=notes["needs_offset"],
        loss={**model.loss, **notes.get("loss", {})},
        attributes={**model.attributes, **notes["attributes"]},
    )
