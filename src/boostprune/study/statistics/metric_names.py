"""The metrics that a study can report."""

from typing import NamedTuple


class Metric(NamedTuple):
    """`scorer` is scikit-learn's name, and `factor` turns its value into the reported one."""

    title: str
    scorer: str
    factor: float = 100
    is_loss: bool = False
    needs_probabilities: bool = False
    note: str = ""  # for its table

    @property
    def decimals(self) -> int:
        """As printed."""
        return 2 if self.factor == 100 else 3


METRICS = {
    "error": Metric("Test error (%)", "", is_loss=True),
    "balanced_accuracy": Metric("Balanced accuracy (%)", "balanced_accuracy"),
    "f1_macro": Metric("Macro F1 (%)", "f1_macro"),
    "f1_weighted": Metric("Weighted F1 (%)", "f1_weighted"),
    "precision_macro": Metric("Macro precision (%)", "precision_macro"),
    "recall_macro": Metric("Macro recall (%)", "recall_macro"),
    "roc_auc": Metric("AUC (%)", "roc_auc_ovr", needs_probabilities=True),
    "log_loss": Metric("Log loss", "neg_log_loss", -1, True, needs_probabilities=True),
    "brier": Metric(
        "Brier score",
        "neg_brier_score",
        -1,
        True,
        needs_probabilities=True,
        note="The score runs from 0 to 1 for two classes, and from 0 to 2 for more.",
    ),
}
