"""Choose the layout that some options ask for."""

from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.code import CodeLayout
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.jumps import JumpLayout
from boostprune.trees.c.layout import Layout
from boostprune.trees.tree_sum import TreeSum


def lay_out(model: TreeSum, inputs: Inputs) -> BaseLayout:
    """Return code for speed. For size, integers get a table of jumps, and floats packed bits."""
    if inputs.options.optimize == "speed":
        return CodeLayout(model, inputs)
    return (JumpLayout if inputs.options.is_whole else Layout)(model, inputs)
