from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from boostprune import plot_shrink_curve


@pytest.mark.parametrize("span", [1.3, 16, 200, 100_000])
def test_labels_fit_and_name_the_score(span):
    sizes = 3000 * np.geomspace(span, 1, 5)
    columns = dict.fromkeys(["leaves", "bytes", "comparisons", "latency", "row_latency"], sizes)
    curve = pd.DataFrame(columns).assign(
        method=["original"] + 4 * ["shrink"], score=-np.arange(5), interval=0.1
    )
    curve.attrs["score"] = "recall"
    figure = plot_shrink_curve(curve)
    figure.draw_without_rendering()
    assert figure.axes[0].get_ylabel().startswith("recall")
    for axes in figure.axes:
        low, high = axes.get_xlim()
        shown = [
            t for t in axes.get_xticklabels(which="both") if low <= t.get_position()[0] <= high
        ]
        boxes = [text.get_window_extent() for text in shown if text.get_text()]
        assert len(boxes) > 1
        assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
        assert axes.xaxis.label.get_window_extent().x1 <= figure.bbox.x1
