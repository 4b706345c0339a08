"""The JSON Schema with which editors complete and check a registry. `opmint check` sees more."""

import json

from .keys import DEFINING_KEYS, KEYS, Key

FILE_NAME = "registry.schema.json"
type Json = dict[str, object]


def json_schema() -> str:
    beside_forward = [{"required": [each]} for each in (*DEFINING_KEYS, "dispatch")]
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An opmint registry",
        "type": ["array", "null"],
        "items": {
            "type": "object",
            "required": ["func"],
            "additionalProperties": False,
            "properties": {
                name: {"description": key.doc, **_form_of(key)} for name, key in KEYS.items()
            },
            "dependencies": {"forward": {"not": {"anyOf": beside_forward}}},
        },
    }
    return json.dumps(schema, indent=2) + "\n"


def _form_of(key: Key) -> Json:
    match key.form:
        case "text":
            return {"type": "string"}
        case "switch":
            return {"type": "boolean"}
        case "words":
            return {"anyOf": [_words(key), {"type": "array", "minItems": 1, "items": _words(key)}]}
        case "mapping":
            kernel = {"type": "string"}
            return {
                "type": "object",
                # Editors offer these. Several may also share a line.
                "properties": dict.fromkeys(key.choices, kernel),
                "patternProperties": {_several(key): kernel},
                "additionalProperties": False,
            }
    return {}


def _words(key: Key) -> Json:
    offered = {"pattern": _several(key), "examples": list(key.choices)} if key.choices else {}
    return {"type": "string", **offered}


def _several(key: Key) -> str:
    return f"^(({'|'.join(key.choices)})([, ]+|$))+$"
