"""What every layout of a header has."""

from boostprune.trees.c.inputs import Inputs, Test
from boostprune.trees.c.sums import Sums
from boostprune.trees.c.whole import Whole
from boostprune.trees.links import LOGISTIC
from boostprune.trees.tree_sum import TreeSum

AVR_FLOATS = 2.4  # how much more code eight bits can need for floats than the other targets
_COMPUTED_LINKS = ("log", "logistic", "softmax")


class BaseLayout:
    """A model's `sums`, as one template holds them. `place_of` numbers the distinct tests."""

    template: str
    most_leaves: int
    place_of: dict[Test, int]
    whole: Whole | None = None  # unless the inputs are integers

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        if model.n_leaves > self.most_leaves:
            raise ValueError(
                f"The model has {model.n_leaves:,} leaves; the limit for this kind of header is "
                f"{self.most_leaves:,}. Shrink it first."
            )
        self.inputs, self.options, self.sums = inputs, inputs.options, Sums(model, inputs)

    @property
    def link(self) -> str:
        """The name of the code that `predict` applies to the sums, or "" for none."""
        link = self.sums.response.link
        if link == LOGISTIC and len(self.sums.base) > 1 and not self.sums.is_pair:
            return "one against the rest"
        return link.name if link.name in _COMPUTED_LINKS else ""

    @property
    def table_bytes(self) -> int:
        """The size of all constant tables."""
        raise NotImplementedError

    @property
    def code_bytes(self) -> int:
        """A bound on the size of all functions, under gcc -Os."""
        raise NotImplementedError

    @property
    def flash(self) -> int:
        """A bound on the bytes of the compiled header. On AVR it holds for integer inputs only."""
        return self.table_bytes + self.code_bytes + self._bytes_of_outputs(bool(self.whole))

    @property
    def avr_flash(self) -> int:
        """The bound on AVR."""
        if self.whole:
            return self.flash
        return self.table_bytes + int(AVR_FLOATS * self.code_bytes) + self._bytes_of_outputs(True)

    def _bytes_of_outputs(self, is_for_avr: bool) -> int:
        if not (outputs := self.sums.outputs):
            return 0
        return outputs.table_bytes + outputs.code_bytes(self.options.optimize, is_for_avr)

    @property
    def ram(self) -> int:
        """A bound on the stack that its functions take on a chip. It has no variables."""
        raise NotImplementedError

    @property
    def most_comparisons(self) -> int:
        """A bound on the comparisons of a feature that one row takes."""
        raise NotImplementedError
