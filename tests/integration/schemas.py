"""Holds messages to schemas/messages."""

import functools
import json
from pathlib import Path

import jsonschema

FOLDER = Path(__file__).resolve().parents[2] / "schemas/messages"
REFUSALS = ("error", "busy", "expired", "cancelled")


@functools.cache
def validator(file, definition):
    """Closed, so that a field which the schema leaves out is caught."""
    store = {path.as_uri(): json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
    schema = {"$ref": f"{file}.json#/$defs/{definition}", "unevaluatedProperties": False}
    resolver = jsonschema.RefResolver(FOLDER.as_uri() + "/", schema, store)
    return jsonschema.Draft202012Validator(schema, resolver=resolver)


def as_json(message):
    return json.loads(json.dumps(message, default=lambda binary: ""))


def check_request(request):
    validator(request["op"], "request").validate(as_json(request))


def check_reply(op, reply):
    place = ("common", "refusal") if reply["status"] in REFUSALS else (op, "answer")
    validator(*place).validate(as_json(reply))
