"""Rewrite an XGBoost file so that the release that saved the original can read it.

A file's `kind` is "json" or "ubj", which is binary JSON with the length before each text.
"""

import json
import re

import numpy as np

_VERSION = {
    "json": rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]',
    "ubj": rb"(?s)version\[#L\0{7}\x03i(.)i(.)i(.)",
}
_TAIL = 200  # bytes, which hold the version
# By objective, the group, name and default of a setting that releases before 3.5 may ask for.
_WEIGHT = ("reg_loss_param", "scale_pos_weight", "1")
_DROPPED_SETTINGS = {
    "reg:squarederror": _WEIGHT,
    "reg:squaredlogerror": _WEIGHT,
    "reg:gamma": _WEIGHT,
    "count:poisson": ("poisson_regression_param", "max_delta_step", "0.699999988"),
}


def saved_by(content: bytes, kind: str) -> list[int]:
    """Return the version of XGBoost that a file names, or an empty list."""
    found = re.search(_VERSION[kind], content[-_TAIL:])
    return [(int if kind == "json" else ord)(part) for part in found.groups()] if found else []


def for_release(content: bytes, kind: str, version: list[int]) -> bytes:
    """Return what the installed XGBoost has written, as the release `version` would write it."""
    if not version or version[:2] >= saved_by(content, kind)[:2]:
        return content
    if version < [3, 5]:
        content = _with_signed_names(_with_dropped_settings(content, kind), kind)
    if version < [3, 1]:
        content = _with_plain_score(content, kind)
    if kind == "json":
        stamp = f'"version":{json.dumps(version)}'.encode()
    else:
        stamp = b"version[#L" + (3).to_bytes(8) + b"i%ci%ci%c" % tuple(version)
    return content[:-_TAIL] + re.sub(_VERSION[kind], lambda _: stamp, content[-_TAIL:])


def _with_dropped_settings(content: bytes, kind: str) -> bytes:
    for objective, (group, name, default) in _DROPPED_SETTINGS.items():
        if kind == "json":
            start = f'"objective":{{"name":"{objective}"'.encode()
            added = f',"{group}":{{"{name}":"{default}"}}'.encode()
        else:
            start = b"objective{%sS%s" % (_ubj("name"), _ubj(objective))
            added = b"%s{%sS%s}" % (_ubj(group), _ubj(name), _ubj(default))
        content = content.replace(start + b"}", start + added + b"}")
    return content


def _with_signed_names(content: bytes, kind: str) -> bytes:
    """Before 3.5, the `utf8_bytes` of text categories are signed, and are called `values`."""
    if kind == "ubj":
        return content.replace(_ubj("utf8_bytes") + b"[$U", _ubj("values") + b"[$i")

    def signed(match: re.Match) -> bytes:
        values = np.array(json.loads(match[1]), np.uint8).view(np.int8)
        return f'"values":{json.dumps(values.tolist(), separators=(",", ":"))}'.encode()

    return re.sub(rb'"utf8_bytes":(\[[\d,]*\])', signed, content)


def _with_plain_score(content: bytes, kind: str) -> bytes:
    """Up to 3.0, XGBoost takes a base_score in brackets for 0.5. It has one for all outputs."""

    def plain(match: re.Match) -> bytes:
        number = match[1].split(b",")[0]
        if kind == "json":
            return b'"base_score":"%s"' % number
        return b"base_scoreS" + _ubj(number.decode())

    score = rb'"base_score":"\[(.*?)\]"' if kind == "json" else rb"(?s)base_scoreSL.{8}\[(.*?)\]"
    return re.sub(score, plain, content)


def _ubj(text: str) -> bytes:
    return b"L" + len(text).to_bytes(8) + text.encode()
