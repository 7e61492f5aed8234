"""A model's derived features, as operators of an ONNX graph."""

import functools
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.data.formulas import Formula
from bocage.data.lookups import Lookup
from bocage.data.words import folded
from bocage.io.onnx_graph import Graph

_SECONDS_PER_DAY = 86400
_NO_KEY = -1
_LARGEST_Z = 2.0**60
_OPERATORS = {"sum": "Add", "difference": "Sub", "product": "Mul", "ratio": "Div"}


def formula_column(graph: Graph, formula: Formula, doubles: str) -> str:
    """As `cpp/src/encode/formula.cpp` computes it."""
    sources = [graph.columns(doubles, [at]) for at in formula.features]
    if formula.reads_times:
        return _rounded(graph, _of_times(graph, formula, *sources))
    sources = [_rounded(graph, each) for each in sources]
    if formula.operation == "projection":
        return _rounded(graph, _projected(graph, sources, formula.constants))
    first, second = sources
    is_zero = graph.add("Equal", second, graph.constant(0.0))
    second = graph.add("Where", is_zero, graph.constant(0.0), second)  # and not -0
    return _rounded(graph, graph.add(_OPERATORS[formula.operation], first, second))


def _rounded(graph: Graph, doubles: str) -> str:
    return graph.cast(graph.cast(doubles, np.float32), np.float64)


def _projected(graph: Graph, sources: Sequence[str], constants: Sequence[float]) -> str:
    limits = graph.constant(-_LARGEST_Z), graph.constant(_LARGEST_Z)
    terms = []
    for column, three in zip(sources, np.reshape(constants, (-1, 3)), strict=True):
        centre, scale, weight = map(graph.constant, three)
        column = graph.add("Where", graph.is_nan(column), centre, column)
        z = graph.add("Clip", graph.add("Div", graph.add("Sub", column, centre), scale), *limits)
        squashed = graph.add("Div", z, graph.add("Add", graph.add("Abs", z), graph.constant(1.0)))
        terms.append(graph.add("Mul", squashed, weight))
    return functools.reduce(functools.partial(graph.add, "Add"), terms)


def _of_times(graph: Graph, formula: Formula, first: str, *second: str) -> str:
    def apply(operator: str, tensor: str, number: float) -> str:
        return graph.add(operator, tensor, graph.constant(float(number)))

    def quotient(tensor: str, divisor: float) -> str:
        return graph.add("Floor", apply("Div", tensor, divisor))

    def remainder(tensor: str, divisor: float) -> str:
        return graph.add("Sub", tensor, apply("Mul", quotient(tensor, divisor), divisor))

    def total(*terms: tuple[float, str]) -> str:
        scaled = (apply("Mul", tensor, factor) for factor, tensor in terms)
        return functools.reduce(functools.partial(graph.add, "Add"), scaled)

    def date(days: str) -> tuple[str, str]:
        """The month and the day. In years that start in March, a leap day comes last."""
        day = remainder(apply("Add", days, 719468), 146097)  # in a cycle of 400 years
        leaps = (-1, quotient(day, 1460)), (1, quotient(day, 36524)), (-1, quotient(day, 146096))
        year = quotient(total((1, day), *leaps), 365)
        day = total((1, day), (-365, year), (-1, quotient(year, 4)), (1, quotient(year, 100)))
        month = quotient(apply("Add", apply("Mul", day, 5), 2), 153)  # five months have 153 days
        before = quotient(apply("Add", apply("Mul", month, 153), 2), 5)
        month = remainder(apply("Add", month, 2), 12)
        return apply("Add", month, 1), apply("Add", graph.add("Sub", day, before), 1)

    seconds = graph.add("Sub", first, *second) if second else first
    seconds = _shifted(graph, seconds, np.array(formula.constants))
    days = quotient(seconds, _SECONDS_PER_DAY)
    match formula.operation:
        case "days_between":
            column = apply("Div", seconds, _SECONDS_PER_DAY)
        case "hour":
            column = apply("Div", remainder(seconds, _SECONDS_PER_DAY), 3600)
        case "weekday":
            column = remainder(apply("Add", days, 3), 7)  # 1970 began on a Thursday
        case "day":
            _, column = date(days)
        case _:
            month, day = date(days)
            column = total((100, month), (1, day))
    return column


def _shifted(graph: Graph, seconds: str, shifts: np.ndarray) -> str:
    shifted = graph.add("Add", seconds, graph.constant(shifts[0]))
    if len(shifts) == 1:
        return shifted
    has_begun = graph.add("GreaterOrEqual", seconds, graph.constant(shifts[1::2]))
    changes = graph.constant(np.diff(shifts[::2])[:, np.newaxis])
    return graph.add(
        "Add", shifted, graph.add("MatMul", graph.cast(has_begun, np.float64), changes)
    )


def word_columns(graph: Graph, schema: Schema, texts: Mapping[int, str]) -> list[str]:
    """A regular expression for each term, with the engine's rules for words and for case."""
    if not schema.words:
        return []
    graph.opset = 20  # the first with RegexFullMatch
    spellings = defaultdict(list)
    for code in range(sys.maxunicode // 8):  # no later character has a case
        spellings[folded(chr(code))].append((code, code))
    breaks = _any_of(_core.break_characters())
    edge = _any_of([*_core.break_characters(), *_core.lone_characters()])

    def pattern(term: str) -> str:
        words = term.split(" ")
        is_lone = [
            any(low <= ord(word[0]) <= high for low, high in _core.lone_characters())
            for word in words
        ]
        spelled = (
            "".join(_any_of(spellings.get(each) or [(ord(each), ord(each))]) for each in word)
            for word in words
        )
        before = ".*" if is_lone[0] else f"(?:.*{edge})?"
        after = ".*" if is_lone[-1] else f"(?:{edge}.*)?"
        return "(?s)" + before + (breaks + ("*" if any(is_lone) else "+")).join(spelled) + after

    return [
        graph.cast(graph.add("RegexFullMatch", texts[at], pattern=pattern(term)), np.float64)
        for at, terms in schema.words.items
        for term in terms
    ]


def _any_of(ranges: Iterable[tuple[int, int]]) -> str:
    return "[" + "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in ranges) + "]"


def lookup_columns(graph: Graph, schema: Schema, lookup: Lookup, codes: Mapping[int, str]) -> str:
    """`codes` are int64: a level's position, -1 for missing, or lower for an unseen level."""

    def integer(number: int) -> str:
        return graph.constant(np.int64(number))

    key, keys = integer(0), np.zeros(len(lookup.keys), dtype=np.int64)
    for feature, listed in zip(lookup.features, lookup.keys.T, strict=True):
        radix, digit = len(schema.levels[feature]) + 1, graph.add("Add", codes[feature], integer(1))
        has_none = graph.add("Less", graph.add("Min", key, digit), integer(0))
        longer = graph.add("Add", graph.add("Mul", key, integer(radix)), digit)
        key, keys = (
            graph.add("Where", has_none, integer(_NO_KEY), longer),
            keys * radix + listed + 1,
        )
    rows = graph.add_ml(
        "LabelEncoder",
        key,
        keys_int64s=[*keys.tolist(), _NO_KEY],
        values_int64s=list(range(len(keys) + 1)),
        default_int64=len(keys),
    )
    values = np.pad(lookup.values, [(0, 1), (0, 0)])
    found = graph.add("Flatten", graph.add("Gather", graph.constant(values), rows), axis=1)
    return graph.cast(found, np.float64)
