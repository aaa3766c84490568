"""The header that a model will get once it is shrunk."""

from dataclasses import replace
from typing import Any

from boostprune.core.wrappers import Shell
from boostprune.trees.c import integers
from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.check import Check, MismatchError
from boostprune.trees.c.empty_sides import without_empty_sides
from boostprune.trees.c.header import USE_DOUBLES, passing_layout
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.layouts import lay_out
from boostprune.trees.c.options import HeaderOptions, as_rows
from boostprune.trees.c.sums import Sums
from boostprune.trees.c.ties import rounded_shares, untied
from boostprune.trees.c.whole import Whole
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import OwnTrees
from boostprune.trees.links import AVERAGE, LOGISTIC
from boostprune.trees.several import AgainstTheRest, Several, parts_of, with_parts
from boostprune.trees.tree_sum import TreeSum

PREVIEW_LEAVES = 2000
SHORT_TOTAL, MOST_COARSENING = 50_000, 32  # which leaves ten bits for the largest leaf


class PlannedHeader:
    """What `to_c` will write under some options, for any model that is cut from one original.

    X gives only categories and sparseness, so that a size holds for `to_c` without X too.
    """

    def __init__(self, shell: Shell, options: HeaderOptions, X: Any) -> None:
        self.shell, self.options, self.X = shell, options, X
        self._inputs: dict[Format, Inputs] = {}

    def flash(self, model: TreeSum, model_format: Format) -> int:
        """Return a bound on the compiled size of a model's header, or raise why it has none."""
        bound = self._layout(model, model_format).flash
        if self.options.is_whole and self._inputs_of(model_format).format is model_format:
            rounded = self.in_whole_steps(
                model, model_format
            )  # whose constants can need a bit more
            bound = max(bound, self._layout(rounded, model_format).flash)
        return bound

    def preview(self, original: Format) -> None:
        """Refuse before any work what the first trees show to have no header."""
        model = original.tree_sum
        n_rounds = max(model.rounds_within([PREVIEW_LEAVES]), default=1)
        if self.options.is_whole:
            inputs = self._inputs_of(original)
            integers.check_rows(inputs.features, as_rows(self.X), self.options, inputs.lowest)
        try:
            Check(self._layout(model.first_rounds(n_rounds), original)).refuse_coarse_floats()
        except MismatchError as error:
            raise ValueError(f"{error} {USE_DOUBLES}") from None

    def check(self, written: Format, max_flash: int | None = None) -> None:
        """Refuse a small model, as read back from its library, whose header `to_c` would refuse."""
        shell, written = self.shell._replace(core=written.model), _as_exported(written)
        layout = passing_layout(
            lambda options: lay_out(written.tree_sum, Inputs(shell, written, options, self.X)),
            self.options,
        )
        if max_flash is not None and layout.flash > max_flash:
            raise RuntimeError("The small model exceeds max_flash. This is a bug in boostprune.")

    def in_whole_steps(self, model: TreeSum, writer: Format) -> TreeSum:
        """Return a model that holds the very numbers of its header, whose inputs are integers.

        A library's own rounding decides no tie between classes in it.
        """
        inputs, link = self._inputs_of(writer), model.link
        # Log odds of classes are compared, and so need one step. Any other part has its own.
        has_one_step = isinstance(link, AgainstTheRest) and set(link.links) == {LOGISTIC}
        if isinstance(link, Several) and not has_one_step:
            parts = [self.in_whole_steps(part, writer) for part in parts_of(model)]
            return with_parts(model, parts)
        sums = Sums(model, inputs)
        trees = [without_empty_sides(tree, sums, inputs) for tree in model.trees]
        if sums.leaves.errors:
            step = self._coarsening(sums) * sums.leaves.step * sums.gain
            rounded = rounded_shares if link == AVERAGE else link.rounded_leaves
            trees = [replace(t, value=rounded(t.value, step)) for t in trees]
        sums = Sums(model := replace(model, trees=trees), inputs)
        if link.is_average:  # which has no constant
            return untied(model) if sums.has_class else model
        whole, base = Whole(sums), model.base.astype(float)
        wanted = whole.untied_base() if sums.has_class else whole.base
        base[-len(wanted) :] += (wanted * whole.step - sums.base) * sums.gain
        return replace(model, base=base)

    def _coarsening(self, sums: Sums) -> int:
        """Return 2, so that no leaf outgrows its bits, or for speed what gives sums of 16 bits."""
        needed = max(1 << int(sums.tops.max() // SHORT_TOTAL).bit_length(), 2)
        return needed if self.options.optimize == "speed" and needed <= MOST_COARSENING else 2

    def _inputs_of(self, model_format: Format) -> Inputs:
        if model_format not in self._inputs:
            exported = _as_exported(model_format)
            self._inputs[model_format] = Inputs(self.shell, exported, self.options, self.X)
        return self._inputs[model_format]

    def _layout(self, model: TreeSum, model_format: Format) -> BaseLayout:
        inputs = self._inputs_of(model_format)
        if inputs.format is not model_format:  # so the model is a start of the original
            model = inputs.format.tree_sum.first_rounds(len(model.trees))
        return lay_out(model, inputs)


def _as_exported(model_format: Format) -> Format:
    """`shrink` reads `BoostedTrees` as its small form will, and `to_c` reads it as it is."""
    return OwnTrees(model_format.model) if isinstance(model_format, OwnTrees) else model_format
