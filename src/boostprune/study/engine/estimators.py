"""Build scikit-learn estimators from their names and parameters in a config."""

from importlib import import_module
from typing import Any

from sklearn.utils import all_estimators

from boostprune.core.names import check_choice


def build(spec: Any) -> Any:
    """Turn each `{class, params}`, at any depth, into an estimator."""
    if isinstance(spec, list):
        return [build(item) for item in spec]
    if not (isinstance(spec, dict) and "class" in spec):
        return spec
    params = {name: build(value) for name, value in spec.get("params", {}).items()}
    try:
        return _find(spec["class"])(**params)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"Bad value for ensemble: {error}.") from error


def build_ensemble(spec: dict[str, Any], n_estimators: int) -> Any:
    """Return an unfitted ensemble, or a list of classifiers."""
    if "members" in spec:
        return build(spec["members"])
    model = build(spec)
    if "n_estimators" in model.get_params() and "n_estimators" not in spec.get("params", {}):
        model.set_params(n_estimators=n_estimators)
    return model


def averages_probabilities(model: Any) -> bool:
    """Whether an unfitted ensemble does, or every classifier of a list can."""
    if isinstance(model, list):
        return all(hasattr(member, "predict_proba") for member in model)
    return getattr(model, "voting", None) == "soft" or hasattr(model, "bootstrap")


def _find(name: str) -> Any:
    if "." in name:
        module, _, attribute = name.rpartition(".")
        return getattr(import_module(module), attribute)
    known = dict(all_estimators("classifier"))
    check_choice("class in ensemble", name, known)
    return known[name]
