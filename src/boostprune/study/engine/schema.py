"""Hold a config against its schema, with errors that show a right entry."""

import json
import re
from typing import Any

import jsonschema

from boostprune.core.names import check_choice, unknown_name


def conform(config: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Return the config with its types restored, or raise a ValueError naming the mistake."""
    inlined = _inline(schema, schema)
    config = _coerce(config, inlined, "config")
    problems = jsonschema.Draft202012Validator(schema).iter_errors(config)
    # Unknown keys are refused above. Here such an error only echoes a bad value of a known key.
    problem = jsonschema.exceptions.best_match(
        error for error in problems if error.validator != "unevaluatedProperties"
    )
    if not problem:
        return config
    where = ".".join(map(str, problem.absolute_path)) or "config"
    if problem.validator == "enum":
        raise ValueError(unknown_name(where, problem.instance, problem.validator_value))
    node, key, of_key = inlined, "config", inlined
    for part in problem.absolute_path:
        other = node.get("additionalProperties") or {}
        node = (
            node["items"] if isinstance(part, int) else node.get("properties", {}).get(part, other)
        )
        if not isinstance(part, int):
            key, of_key = part, node
    cause = problem.message
    if problem.validator == "pattern" and "description" in problem.schema:
        cause = f"{problem.instance!r} must be {problem.schema['description']}"
    example = json.dumps(_example(of_key))
    raise ValueError(f"Bad value for {where}: {cause}. A right one is {key}: {example}")


def _example(schema: dict[str, Any]) -> Any:
    if listed := schema.get("examples") or schema.get("enum"):
        return listed[0]
    kinds = schema.get("type", "string")
    kind = kinds if isinstance(kinds, str) else kinds[0]
    if kind == "array":
        return [_example(schema.get("items", {}))]
    if kind == "object":
        known = schema.get("properties", {})
        return {
            name: _example(known.get(name, {})) for name in schema.get("required", list(known)[:1])
        }
    least = schema.get("minimum", 0)
    by_kind = {"integer": max(least, 1), "number": min(schema.get("maximum", 1), least + 0.1)}
    return (by_kind | {"boolean": True}).get(kind, "name")


def _inline(node: Any, schema: dict[str, Any]) -> Any:
    """Resolve each $ref, so that a key's type can be looked up in one place."""
    if not isinstance(node, dict):
        return node
    written = {key: _inline(value, schema) for key, value in node.items() if key != "$ref"}
    if "$ref" not in node:
        return written
    target = _inline(schema["$defs"][node["$ref"].rpartition("/")[2]], schema)
    properties = {**target.get("properties", {}), **written.get("properties", {})}
    return {**target, **written, **({"properties": properties} if properties else {})}


def _coerce(value: Any, schema: dict[str, Any], where: str) -> Any:
    """Undo what `--config` does to types, and refuse unknown keys with the nearest name."""
    types = schema.get("type", [])
    if isinstance(value, dict):
        known = schema.get("properties", {})
        other = schema.get("additionalProperties", schema.get("unevaluatedProperties", {}))
        for key in value if other is False else []:
            check_choice(f"key in {where}", key, known)
        return {k: _coerce(v, known.get(k, other), f"{where}.{k}") for k, v in value.items()}
    if "array" in types and value is not None and not _is_keyword(value, schema):
        items = value if isinstance(value, list) else [value]
        return [_coerce(item, schema.get("items", {}), where) for item in items]
    if isinstance(value, str) and ("string" not in types or "null" in types):
        words = {"null": None, "none": None, "true": True, "false": False}
        if value.lower() in words and "enum" not in schema:
            return words[value.lower()]
    if isinstance(value, str) and "string" not in types and "enum" not in schema:
        for number in (int, float):
            try:
                value = number(value)
                break
            except ValueError:
                continue
    if type(value) in (int, float) and "string" in types:
        return str(value)
    if type(value) is float and "integer" in types and value.is_integer():
        return int(value)
    return float(value) if type(value) is int and "number" in types else value


def _is_keyword(value: Any, schema: dict[str, Any]) -> bool:
    """Whether `value` is a word such as "odd" that stands for a whole list."""
    return "pattern" in schema and bool(re.search(schema["pattern"], str(value)))
