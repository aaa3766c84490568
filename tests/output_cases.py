"""The generator of `header_cases`, with models of several outputs and with single trees.

`python tests/output_cases.py 0 200` runs many of them, and lists the refusals and mismatches.
"""

import re

import header_cases
import numpy as np
from compiled import as_floats, run_all
from header_cases import draw_targets, pick
from output_models import answers
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


def vary(rng, about, learner, X, signal):
    library, task = about["library"], about["task"]
    is_classifier = task in ("two", "three")
    kinds = ["each", *["rest"] * is_classifier]
    if library == "ours":  # whose votes have no header in a wrapper, so a tree stands in if it can
        if about["categories"] and not about["steps"]:
            return learner, draw_targets(signal, task)
        kinds = ["tree", "tree of several"]
    elif library in ("forest", "extra"):
        kinds += ["own", "tree", "tree of several"]
    elif library == "xgboost" and task != "three":
        kinds += ["own", *["vectors"] * (task != "positive" and not about["categories"])]
    elif library == "catboost" and task in ("two", "value"):
        kinds += ["own"]
    kind = about["kind"] = pick(rng, kinds)
    if library == "catboost" and (listed := learner.get_params().get("cat_features")):
        learner.set_params(cat_features=tuple(listed))  # since scikit-learn cannot clone a list
    if kind.startswith("tree"):
        tree = DecisionTreeClassifier if is_classifier else DecisionTreeRegressor
        learner = tree(max_depth=9, random_state=0)
    if kind == "tree" or (kind == "rest" and (task == "three" or rng.random() < 0.3)):
        learner = learner if kind == "tree" else OneVsRestClassifier(learner)
        return learner, draw_targets(signal, task)
    about["outputs"], columns = int(rng.integers(2, 4)), []
    for place in range(about["outputs"]):
        ranks = X[pick(rng, about["numbers"])].rank(pct=True).fillna(2).to_numpy()
        own = draw_targets(
            rng.normal() * signal + 2 * np.sin(5 * ranks),
            "two" if task == "three" and place == 1 and library != "catboost" else task,
        )
        columns.append(own if is_classifier else own * 10.0 ** rng.integers(-3, 4))
    if kind in ("each", "rest"):
        wrapper = MultiOutputClassifier if is_classifier else MultiOutputRegressor
        learner = (wrapper if kind == "each" else OneVsRestClassifier)(learner)
    elif kind == "vectors":
        learner.set_params(multi_strategy="multi_output_tree")
    elif library == "catboost":
        loss = "MultiLogloss" if is_classifier else "MultiRMSE"
        learner.set_params(loss_function=loss, one_hot_max_size=30)
    return learner, np.column_stack(columns)


def mismatch(case, header, folder):
    """Each output must be right on its own scale."""
    if "outputs" not in case.about:
        return header_cases.mismatch(case, header, folder)
    each = [own[:, -1:] if own.shape[1] == 2 else own for own in answers(case.model, case.unseen)]
    expected, found = np.hstack(each), run_all(header, as_floats(header, case.unseen), folder)
    scales = 1 if case.about["task"] in ("two", "three") else np.abs(expected).max(axis=0)
    moved = 0
    if steps := re.search(r"model_steps\[\] \w+ = \{([^}]*)\}", header):
        steps = np.array(steps[1].replace("f", "").split(","), float)
        if not np.allclose(found.sums * steps, found.raw, 1e-6, 0):
            return "MISMATCH: the sums are not in their steps"
    if stated := re.search(r"at most (\d+) of its steps", header):
        if case.about["shrunk"]:
            return "MISMATCH: the header rounds a model that was shrunk for it"
        moved = int(stated[1]) * steps * (scales if "_exp" in header else 1)
        if (moved > 0.01 * np.maximum(scales, expected.std(axis=0))).any():
            return "MISMATCH: an output is rounded coarsely"
    if count := (~(np.abs(found.predicted - expected) <= 2e-5 * scales + moved)).any(axis=1).sum():
        return f"MISMATCH: {count} rows"
    return header_cases.oversized(case, header, folder)


def outcome(seed, folder):
    return header_cases.outcome(seed, folder, vary=vary, compare=mismatch)


if __name__ == "__main__":
    header_cases.count_outcomes(outcome)
