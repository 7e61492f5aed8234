"""Rows that are copies of each other, as oversampling or a careless join leaves them.

A copy among the held-out rows rewards a model for learning its original by heart. But rows of a few
discrete columns are often equal by chance, and then new rows will be too.
"""

import numpy as np

from bocage import _core
from bocage.boosting.problem import Problem, TrainingSet
from bocage.data import count_rows, take_rows

#: Rows are equal by chance if one is expected to have more twins than this.
MOST_CHANCE_TWINS = 0.5
#: They also are if there are fewer distinct ones than this, or if a set holds this share of all.
FEWEST_DISTINCT_ROWS = 50
LARGEST_SHARE_OF_COPIES = 0.1
_SAMPLED_ROWS = 2_000
_SAMPLED_CELLS = 4_000_000


def find_copies(problem: Problem, training: TrainingSet) -> np.ndarray | None:
    """For each of the caller's rows, the first that it is a copy of. None if all differ."""
    rows, (table,) = training.examples, training.tables()
    hashes = _core.row_hashes(table, problem.settings.threads)
    _, firsts, features = np.unique(hashes, return_index=True, return_inverse=True)
    if len(firsts) == len(rows):
        return None
    targets = _numbered_rows(rows.y)
    pairs, pair_of_row = np.unique(features * len(rows) + targets, return_inverse=True)
    features_of_pair, target_of_pair = np.divmod(pairs, len(rows))

    # Where equal features have several targets, only a target that is nowhere else shows a copy.
    has_one_target = (np.bincount(features_of_pair) == 1)[features]
    has_own_target = (np.bincount(target_of_pair) == 1)[targets]
    is_copy = np.where(has_one_target, not _are_equal_by_chance(training, firsts), has_own_target)
    sizes = np.bincount(pair_of_row)[pair_of_row]
    is_copy &= (sizes > 1) & (sizes <= LARGEST_SHARE_OF_COPIES * len(rows))
    if not is_copy.any():
        return None
    numbers = np.arange(count_rows(problem.data.X))
    positions = numbers.copy() if rows.positions is None else rows.positions
    originals = np.unique(pair_of_row, return_index=True)[1][pair_of_row]
    numbers[positions[is_copy]] = positions[originals[is_copy]]
    return numbers


def _numbered_rows(y: np.ndarray) -> np.ndarray:
    columns = [np.unique(column, return_inverse=True)[1] for column in np.atleast_2d(y.T)]
    return columns[0] if y.ndim == 1 else np.unique(columns, axis=1, return_inverse=True)[1].ravel()


def _are_equal_by_chance(training: TrainingSet, distinct: np.ndarray) -> bool:
    """Whether rows would have twins even if each column were shuffled on its own."""
    if len(distinct) < FEWEST_DISTINCT_ROWS:
        return True
    # `distinct` is in the order of the rows' hashes, so its start is a random sample.
    count = max(
        FEWEST_DISTINCT_ROWS, min(_SAMPLED_ROWS, _SAMPLED_CELLS // training.schema.features)
    )
    sample = training.schema.table(take_rows(training.examples.X, distinct[:count])).to_array()
    twins = float(len(training.examples))
    for column in sample.T:
        sizes = np.unique(column, return_counts=True)[1]
        twins *= max((sizes * (sizes - 1)).sum(), 1) / (len(column) * (len(column) - 1))
        if twins <= MOST_CHANCE_TWINS:
            return False
    return True
