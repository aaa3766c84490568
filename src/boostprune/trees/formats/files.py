"""Each library's own model files, told apart by their first bytes."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from packaging.version import Version

from boostprune.trees.formats.xgboost_releases import for_release, saved_by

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
# A damaged file can end or hang the process that loads it, so another process tries first.
_TRIAL = """
import sys
sys.modules.update(sklearn=None, matplotlib=None)  # which are slow to import
library, path, kind = sys.argv[1:]
try:
    if library == "lightgbm":
        import lightgbm
        lightgbm.Booster(model_file=path).model_to_string()
    elif library == "xgboost":
        import xgboost
        model = xgboost.Booster(model_file=bytearray(open(path, "rb").read()))
        model.save_raw()
    else:
        import catboost
        catboost.CatBoost().load_model(path, kind).get_leaf_values()
except Exception as error:
    sys.exit(f"Cause: {error}")
"""
_TRIAL_SECONDS = 600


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
        head = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        if head.startswith((b"tree\n", b"tree\r\n")):
            return _lightgbm(path)
        if head.startswith(b"{") and b"learner" in head[:64]:
            return _xgboost(path, "json" if head[1:].lstrip().startswith(b'"') else "ubj")
        if head.startswith((b"CBM1", b"{")):
            return _catboost(path, "json" if head.startswith(b"{") else "cbm")
        if re.search(rb"\0{7}(gbtree|dart|gblinear)", head[:256]) and head[:1] != b"\x80":
            raise ValueError(
                "it is in XGBoost's old binary format. Load it with XGBoost 2.1, and save it under "
                "a name that ends in .json."
            )
        if zipfile.is_zipfile(path) or head.startswith(b"PK"):
            return _skops(path, trusted)
        if allow_pickle:
            return ModelFile(joblib.load(path), joblib.dump)
    except Exception as error:  # each library has errors of its own
        cause = str(error).strip().partition("\n")[0][:400] or type(error).__name__
        raise ValueError(f"{path} cannot be loaded: {cause}") from error
    raise ValueError(
        f"{path} is not a file of XGBoost, LightGBM, CatBoost or skops. If it is a pickle that "
        "you trust, add --allow-pickle."
    )


def _try_elsewhere(library: str, path: Path, kind: str = "") -> None:
    command = [sys.executable, "-P", "-c", _TRIAL, library, str(path), kind]
    trial = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=_TRIAL_SECONDS
    )
    if trial.returncode:
        cause = re.search(r"Cause: (?:.*?\.(?:cc|cpp|h):\d+: )?(.*)", trial.stderr)
        raise ValueError("it is damaged or cut short" + (f" ({cause[1][:200]})." if cause else "."))


def _lightgbm(path: Path) -> ModelFile:
    import lightgbm

    text = path.read_text("utf-8-sig").lstrip()  # with plain line ends, which its offsets count
    is_whole = re.search("end of trees|feature.importances:", text)
    if not is_whole or ("\nparameters:" in text and "end of parameters" not in text):
        raise ValueError("it is cut short.")
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, "model")).write_text(text, "utf-8")
        _try_elsewhere("lightgbm", plain)
    version = re.search("(?m)^version=.*", text)

    def save(model: Any, to: Path) -> None:
        written = model.model_to_string()
        if version:
            written = re.sub("(?m)^version=.*", version[0], written, count=1)
        to.write_text(written, "utf-8")

    return ModelFile(lightgbm.Booster(model_str=text), save)


def _xgboost(path: Path, kind: str) -> ModelFile:
    import xgboost

    content = path.read_bytes()
    version = saved_by(content, kind)
    if tuple(version[:2]) > Version(xgboost.__version__).release[:2]:
        raise ValueError(
            f"XGBoost {'.'.join(map(str, version))} saved it, and the installed "
            f"{xgboost.__version__} could misread it. Upgrade XGBoost."
        )
    _try_elsewhere("xgboost", path)

    def save(model: Any, to: Path) -> None:
        wanted = to.suffix[1:] if to.suffix in (".json", ".ubj") else kind
        to.write_bytes(for_release(bytes(model.save_raw(wanted)), wanted, version))

    return ModelFile(xgboost.Booster(model_file=bytearray(content)), save)


def _catboost(path: Path, kind: str) -> ModelFile:
    import catboost

    _try_elsewhere("catboost", path, kind)
    model = catboost.CatBoost().load_model(str(path), kind)

    def save(model: Any, to: Path) -> None:
        try:
            model.save_model(str(to), kind)
            catboost.CatBoost().load_model(str(to), kind)  # it can overlook a full disk
        except catboost.CatBoostError as error:
            raise OSError(f"The model could not be written whole: {error}") from error

    return ModelFile(model, save)


def _skops(path: Path, trusted: list[str]) -> ModelFile:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if unknown := [name for name in types if not name.startswith(_TRUSTED) and name not in trusted]:
        raise ValueError(f"it holds {' '.join(unknown)}. If you trust those, name them in --trust.")
    return ModelFile(skops.io.load(path, trusted=types), skops.io.dump)
