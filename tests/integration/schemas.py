"""Holds messages to schemas/messages."""

import functools
import json
from pathlib import Path

import jsonschema

FOLDER = Path(__file__).resolve().parents[2] / "schemas/messages"
REFUSALS = ("error", "busy", "expired", "cancelled")


@functools.cache
def bundle():
    """Every file as a definition of one schema, so that no reference leads outside it."""

    def read(path):
        def point_inside(value):
            if "$ref" in value:
                file, pointer = value["$ref"].split("#")
                value["$ref"] = f"#/$defs/{file or path.name}{pointer}"
            return value

        return json.loads(path.read_text(), object_hook=point_inside)

    return {path.name: read(path) for path in FOLDER.glob("*.json")}


@functools.cache
def validator(file, definition):
    """Closed, so that a field which the schema leaves out is caught."""
    schema = {"$ref": f"#/$defs/{file}.json/$defs/{definition}", "unevaluatedProperties": False}
    return jsonschema.Draft202012Validator({**schema, "$defs": bundle()})


def as_json(message):
    return json.loads(json.dumps(message, default=lambda binary: ""))


def check_request(request):
    validator(request["op"], "request").validate(as_json(request))


def check_reply(op, reply):
    place = ("common", "refusal") if reply["status"] in REFUSALS else (op, "answer")
    validator(*place).validate(as_json(reply))
