"""Let what follows a dataset depend on its content, and not on how it was loaded.

A load is named after its source and its reader's code, since a download's content is unknown
until it has run. If an earlier load gave the same rows and has been split, all later stages keep
that one's key. So another mirror, a file saved again or an edited reader retrains nothing.
"""

import contextlib
import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from boostprune.core.files import read_archive
from boostprune.study.engine.job import Job, planned_function
from boostprune.study.engine.own_datasets import RECORDS
from boostprune.study.engine.step import CACHE, Step
from boostprune.study.stages.content import content_of


def load_to_build_on(load: Step) -> Path:
    """Return an earlier load that has the same content and has been split, or else this one."""
    own, split = Path(load.path), _keys_of_split_loads(load.settings["dataset"])
    earlier = [path for key in sorted(split) if (path := own.with_stem(key)).is_file()]
    if load.key in split or not earlier:
        return own
    # A load that fails is left to its job, which says why.
    with contextlib.suppress(ValueError, OSError):
        is_same = _test_of_content(load)
        for path in earlier:
            with contextlib.suppress(ValueError, OSError):
                if is_same(path):
                    return path
    return own


def _keys_of_split_loads(dataset: str) -> set[str]:
    keys = set()
    for path in Path(CACHE, "splits", dataset).glob("[!.]*.npz"):
        with contextlib.suppress(ValueError, OSError):
            keys.add(_about(path, "splits")["data_key"])
    return keys


def _test_of_content(load: Step) -> Callable[[Path], bool]:
    """Planning neither downloads nor records a fingerprint, so it expects the known one there.

    The job that scores then checks that the load came out as expected.
    """
    if Path(load.path).is_file():
        content = content_of(load.path)
    elif (expected := _expected_fingerprint(load)) is None:
        content = _content_on_trial(load)
    else:
        sha256 = expected.get("content_sha256", "unknown")
        return lambda path: _about(path, "data").get("content_sha256") == sha256
    return lambda path: content_of(path) == content


def _expected_fingerprint(load: Step) -> dict[str, Any] | None:
    if load.function.endswith("openml_data:fetch"):
        return json.loads((RECORDS / f"{load.settings['dataset']}.json").read_bytes())
    return load.settings["fingerprint"] if load.settings.get("route") == "online" else None


def _content_on_trial(load: Step) -> dict[str, Any]:
    silence = io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(silence),
        contextlib.redirect_stderr(silence),
    ):
        path = Path(folder, "data.npz")
        job = Job(load.settings | load.location, load.key, {}, {"data": path})
        planned_function(load.function)(job)
        return content_of(path)


def _about(path: Path, kind: str) -> dict[str, Any]:
    return read_archive(path, kind, path.stem, with_arrays=False)[1]
