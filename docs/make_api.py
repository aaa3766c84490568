"""Write docs/api.md from the docstrings. A test fails if that page is out of date."""

import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

import boostprune
from boostprune.study import folds

GROUPS = {
    "Shrinking": "shrink shrink_curve plot_shrink_curve count_leaves ShrinkReport compare_models "
    "Comparison OutputComparisons MissedLimitError to_c",
    "Pruning": "prune PrunedEnsemble BoostedTrees Committee size_curve plot_size_curve "
    "Average DegenerateSelectionWarning DivergedMemberWarning HarmfulSelectionWarning",
    "Selecting from predictions": "select select_sizes error_matrix Problem Selection diversity",
    "Your own pruner": "register_pruner pruner_names Proposal",
    "Data that shifts": "topology_matrix fisher_information plot_topology average_weights "
    "TorchClassifier",
    "Files": "load_table save_predictions load_pools study.folds.load_fold study.folds.Fold",
}
HEAD = """# API reference

Every name is imported from `boostprune`. `help(name)` adds examples, and [Method](method.md#terms)
defines the symbols. Equation numbers are the thesis's, and in the part on shift, Qiao and Peng's.
`python docs/make_api.py` writes this page from the docstrings.
"""


def page() -> str:
    parts = [HEAD]
    for title, names in GROUPS.items():
        parts += [f"## {title}\n", *map(entry, names.split())]
    return "\n".join(parts)


def entry(name: str) -> str:
    item = getattr(folds if "." in name else boostprune, name.rpartition(".")[2])
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(item), flags=re.MULTILINE)
    parts = [f"### {name}", signature(item), summary.strip()]
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        if heading != "Examples":
            parts += [f"*{heading}*", text.strip() if heading == "References" else bullets(text)]
    return "\n\n".join(filter(None, parts)) + "\n"


def signature(item: Any) -> str:
    if inspect.isclass(item) and issubclass(item, Warning):
        return ""
    parameters = inspect.signature(item).parameters.values()
    plain = inspect.Signature(
        [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    )
    return textwrap.fill(
        f"{item.__name__}{plain}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8
    )


def bullets(text: str) -> str:
    lines = []
    for field in re.split(r"\n(?=\S)", text.strip()):
        head, _, description = field.partition("\n")
        name, _, kind = head.partition(" : ")
        line = f"- `{name}`" + f" ({kind})" * bool(kind)
        lines.append(line + f": {' '.join(description.split())}" * bool(description))
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
