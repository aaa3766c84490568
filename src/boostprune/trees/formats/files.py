"""Each library's own model files, told apart by their first bytes."""

import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import joblib

# What skops does not trust unasked, but scikit-learn's own tree models hold.
_TRUSTED = (
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn._loss.",
    "_loss.Cy",
    "sklearn.utils.validation.check_array",
    "sklearn.compose._column_transformer.",
    "functools.partial",
    "numpy.dtype",
)


class ModelFile(NamedTuple):
    """A loaded model, and how to save another in the same way."""

    model: Any
    save: Callable[[Any, Path], Any]

    def n_bytes(self, model: Any, suffix: str) -> int:
        """Return the size that a model's file would have."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(model, path := Path(folder, f"model{suffix}"))
            return path.stat().st_size


def load_model(path: Path, allow_pickle: bool, trusted: list[str]) -> ModelFile:
    """Load a file. A pickle can run any code, so it needs `allow_pickle`."""
    with path.open("rb") as file:
        head = file.read(4096).lstrip()
    try:
        if head.startswith((b"tree\n", b"tree\r\n")):
            return _lightgbm(path)
        if head.startswith(b"{") and b"learner" in head[:64]:
            return _xgboost(path, "json" if head[1:].lstrip().startswith(b'"') else "ubj")
        if head.startswith((b"CBM1", b"{")):
            return _catboost(path, "json" if head.startswith(b"{") else "cbm")
        if zipfile.is_zipfile(path):
            return _skops(path, trusted)
        if allow_pickle:
            return ModelFile(joblib.load(path), joblib.dump)
    except Exception as error:  # each library has errors of its own
        raise ValueError(f"{path} cannot be loaded: {str(error).strip()[:400]}") from error
    raise ValueError(
        f"{path} is not a file of XGBoost, LightGBM, CatBoost or skops. If it is a pickle that "
        "you trust, add --allow-pickle."
    )


def _lightgbm(path: Path) -> ModelFile:
    import lightgbm

    text = path.read_text("utf-8")
    if "end of trees" not in text:  # LightGBM would end the process
        raise ValueError("it is cut short")
    return ModelFile(lightgbm.Booster(model_str=text), lambda model, to: model.save_model(to))


def _xgboost(path: Path, kind: str) -> ModelFile:
    """A wrapper's file is loaded as a wrapper, which stops at `best_iteration`."""
    import xgboost

    content = bytearray(path.read_bytes())
    model: Any = xgboost.Booster(model_file=content)
    if saved_by := model.attr("scikit_learn"):
        model = xgboost.XGBClassifier() if "classifier" in saved_by else xgboost.XGBRegressor()
        model.load_model(content)

    def save(model: Any, to: Path) -> None:
        named = to if to.suffix in (".json", ".ubj") else to.with_suffix(f".{kind}")
        model.save_model(named)  # it goes by the name
        named.replace(to)

    return ModelFile(model, save)


def _catboost(path: Path, kind: str) -> ModelFile:
    import catboost

    model = catboost.CatBoost().load_model(str(path), kind)
    return ModelFile(model, lambda model, to: model.save_model(str(to), kind))


def _skops(path: Path, trusted: list[str]) -> ModelFile:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if unknown := [name for name in types if not name.startswith(_TRUSTED) and name not in trusted]:
        raise ValueError(f"it holds {' '.join(unknown)}. If you trust those, name them in --trust.")
    return ModelFile(skops.io.load(path, trusted=types), skops.io.dump)
