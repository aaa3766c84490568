"""Read the large, many-class and ranking tables from the files in which they were published."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat
from sklearn.datasets import load_svmlight_file

LATE_MINUTES, LETOR_FEATURES = 15, 46


def _flights(content: bytes) -> pd.DataFrame:
    """Keep the flights that arrived, and only what was known before they left."""
    table = pd.read_csv(io.BytesIO(content), compression="zip").dropna(subset="arr_delay")
    table["weekday"] = pd.to_datetime(table[["year", "month", "day"]]).dt.weekday
    table["late"] = (table["arr_delay"] >= LATE_MINUTES).astype(int)
    times = ["month", "day", "weekday", "sched_dep_time", "sched_arr_time"]
    return table[[*times, "carrier", "origin", "dest", "distance", "late"]]


def _claims(content: bytes) -> pd.DataFrame:
    try:
        import rdata
    except ImportError as error:
        raise ValueError("The table fremtpl2 is an R file: pip install rdata") from error
    # R keeps the counts as a `table`, which is a vector with names.
    constructors = dict(rdata.conversion.DEFAULT_CLASS_MAP) | {"table": lambda c, _: np.asarray(c)}
    return rdata.read_rda(io.BytesIO(content), constructor_dict=constructors)["freMTPL2freq"]


def _queries(*parts: bytes) -> pd.DataFrame:
    content = io.BytesIO(b"\n".join(parts))
    X, y, queries = load_svmlight_file(content, n_features=LETOR_FEATURES, query_id=True)
    return pd.DataFrame(X.toarray()).assign(relevance=y, qid=queries)


def _chess(content: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(content))


def _news(content: bytes) -> pd.DataFrame:
    stored = loadmat(io.BytesIO(content), squeeze_me=True)
    counts = sparse.vstack([stored["trainW"], stored["testW"]]).toarray()
    groups = sparse.vstack([stored["trainC"], stored["testC"]]).toarray().argmax(axis=1)
    return pd.DataFrame(counts).assign(group=stored["class_names"][groups])


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "flights": _flights,
    "fremtpl2": _claims,
    "mq2008": _queries,
    "kropt": _chess,
    "news20": _news,
}
