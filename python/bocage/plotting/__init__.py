"""Pictures of a model, drawn with matplotlib."""

from bocage.plotting.importance import plot_importance
from bocage.plotting.metric import plot_metric
from bocage.plotting.tree import plot_tree

__all__ = ["plot_importance", "plot_metric", "plot_tree"]
