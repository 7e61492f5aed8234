"""Damage the saved models, repair their checksums, load them, and use whatever loads.

Usage: python tests/fuzz_model_file.py SECONDS [SEED]

Loading may only raise ValueError, and so may using a model that loaded, whose parameters may be
nonsense. Neither may crash, hang, exhaust memory or break an invariant of the engine.
"""

import contextlib
import faulthandler
import json
import pickle
import random
import struct
import sys
import tempfile
import time
import warnings
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from saved_models.samples import FOLDER, frame

import bocage

PREFIX = struct.Struct("<8sIIQ")
INTEGERS = [0, 1, 2, 3, -1, -2, 7, 63, 64, 255, 256, 65_534, 65_536, 2**31 - 1, 2**32 - 1, 2**63]
FLOATS = [0.0, -0.0, 0.5, 1.0, -1.0, 1e-320, 3e38, 1e300, -1e300, np.inf, -np.inf, np.nan]
VALUES = [*INTEGERS, *FLOATS, None, True, False, "", "softmax", "sorted", "TEXT", [], {}, [[]]]


def split(content):
    """A file's header and its arrays."""
    end = PREFIX.size + PREFIX.unpack_from(content)[2]
    return json.loads(content[PREFIX.size : end]), bytearray(content[end:-4])


def join(header, data, version=1):
    """A file with the right sizes and checksum, whatever it holds."""
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    size = PREFIX.size + len(text) + len(data) + 4
    body = PREFIX.pack(b"\x89bocage\n", version, len(text), size) + text + data
    return body + struct.pack("<I", zlib.crc32(body))


def places(value):
    """Every (container, key) in a nest of lists and dicts."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damage_array(header, data, generator):
    described = [owner[key] for owner, key in places(header) if key == "$array"]
    dtype, shape, start = generator.choice([each for each in described if np.prod(each[1])])
    array = np.frombuffer(data, dtype, np.prod(shape), start)
    where = generator.choice([generator.randrange(len(array))] * 5 + [slice(None)])
    nearby = int(generator.random() < 0.5) * 2 - 1 + generator.choice(array).item()
    extremes = FLOATS if array.dtype.kind == "f" else INTEGERS
    value = generator.choice([nearby, generator.choice(array), generator.choice(extremes)])
    value = np.uint64(value % 2**64) if isinstance(value, int) else value
    array[where] = np.array(value).astype(array.dtype)


def damage_header(header, generator):
    section = generator.choice([header, header.get("ensemble"), header.get("schema")])
    spots = list(places(section)) or list(places(header))
    (owner, key), (other, other_key) = generator.choice(spots), generator.choice(spots)
    match generator.randrange(5):
        case 0:
            del owner[key]
        case 1:
            owner[key] = json.loads(json.dumps(other[other_key]))
        case 2 if isinstance(owner[key], int):
            owner[key] += generator.choice([-8, -1, 1, 8])
        case _:
            owner[key] = json.loads(json.dumps(generator.choice(VALUES)))


def damaged(content, generator):
    header, data = split(content)
    for _ in range(generator.choice([0, 1, 1, 1, 2, 4])):
        damage_array(header, data, generator)
    if generator.random() < 0.2:
        data[generator.randrange(len(data))] ^= 1 << generator.randrange(8)
    while generator.random() < 0.4:
        damage_header(header, generator)
    return join(header, data, PREFIX.unpack_from(content)[1])


def use(model, X):
    """A file that loads gives a model that answers, or refuses the rows with a ValueError."""
    calls = {
        "predict": lambda: (model.predict(X), model.predict(X[:1])),
        "predict_proba": lambda: model.predict_proba(X[:9]),
        "predict_quantiles": lambda: model.predict_quantiles(X[:9], [0.1, 0.9]),
        "staged_predict": lambda: list(model.staged_predict(X[:9])),
        "predict_survival": lambda: model.predict_survival(X[:9], [1.0, 9.0]),
        "check": lambda: str(model.check(X)),
        "apply": lambda: model.apply(X[:9]),
        "shap_values": lambda: (model.shap_values(X[:9]), model.expected_value_),
        "shap_interaction_values": lambda: model.shap_interaction_values(X[:2]),
        "feature_importances_": lambda: model.feature_importances_,
        "save": lambda: pickle.loads(pickle.dumps(model)),
    }
    for name, call in calls.items():
        with contextlib.suppress(ValueError):
            if hasattr(model, name):
                call()


def fuzz(path, seed):
    """Yield "loaded" or "refused" for one damaged file after another, each written to `path`."""
    generator, X = random.Random(seed), frame()
    originals = [file.read_bytes() for file in sorted(FOLDER.rglob("*.bocage"))]
    while True:
        with warnings.catch_warnings(action="ignore"):
            path.write_bytes(damaged(generator.choice(originals), generator))
            try:
                model = bocage.load(path)
            except ValueError:
                model = None
            else:
                use(model, X)
        yield "refused" if model is None else "loaded"


def main(seconds, seed=0):
    path, outcomes = Path(tempfile.mkdtemp()) / "damaged.bocage", Counter()
    print(f"After a failure, the file that caused it is {path}", flush=True)
    faulthandler.enable()
    end = time.monotonic() + seconds
    for outcome in fuzz(path, seed):
        faulthandler.dump_traceback_later(60, exit=True)
        outcomes[outcome] += 1
        if time.monotonic() > end:
            break
    print(dict(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
