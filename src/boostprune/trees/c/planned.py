"""The header that a model will get once it is shrunk."""

from typing import Any

from boostprune.core.wrappers import Shell
from boostprune.trees.c.check import Check, MismatchError
from boostprune.trees.c.header import USE_DOUBLES, passing_layout
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.layout import Layout
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import OwnTrees
from boostprune.trees.tree_sum import TreeSum

PREVIEW_LEAVES = 2000


class PlannedHeader:
    """What `to_c` will write under some options, for any model that is cut from one original.

    X gives only categories and sparseness, so that a size holds for `to_c` without X too.
    """

    def __init__(self, shell: Shell, options: HeaderOptions, X: Any) -> None:
        self.shell, self.options, self.X = shell, options, X
        self._inputs: dict[Format, Inputs] = {}

    def flash(self, model: TreeSum, model_format: Format) -> int:
        """Return a bound on the compiled size of a model's header, or raise why it has none."""
        return self._layout(model, model_format).flash

    def preview(self, original: Format) -> None:
        """Refuse before any work what the first trees show to have no header."""
        model = original.tree_sum
        n_rounds = max(model.rounds_within([PREVIEW_LEAVES]), default=1)
        try:
            Check(self._layout(model.first_rounds(n_rounds), original)).refuse_coarse_floats()
        except MismatchError as error:
            raise ValueError(f"{error} {USE_DOUBLES}") from None

    def check(self, written: Format) -> None:
        """Refuse a small model, as read back from its library, whose header `to_c` would refuse."""
        shell, written = self.shell._replace(core=written.model), _as_exported(written)
        passing_layout(
            lambda options: Layout(written.tree_sum, Inputs(shell, written, options, self.X)),
            self.options,
        )

    def _layout(self, model: TreeSum, model_format: Format) -> Layout:
        if model_format not in self._inputs:
            exported = _as_exported(model_format)
            self._inputs[model_format] = Inputs(self.shell, exported, self.options, self.X)
        inputs = self._inputs[model_format]
        if inputs.format is not model_format:  # so the model is a start of the original
            model = inputs.format.tree_sum.first_rounds(len(model.trees))
        return Layout(model, inputs)


def _as_exported(model_format: Format) -> Format:
    """`shrink` reads `BoostedTrees` as its small form will, and `to_c` reads it as it is."""
    return OwnTrees(model_format.model) if isinstance(model_format, OwnTrees) else model_format
