"""An HTTP client for the tests, which asks only the service that a test started."""

import http.client
import json
import re
from typing import NamedTuple

from harness import PATIENCE

HTTP = ("--http", "127.0.0.1:0")


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)


def port_of(service):
    return int(service.wait_for_log(r" at http://\S+:(\d+)/")[1])


def ask(port, path, body=None, method=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        response = connection.getresponse()
        return Answer(response.status, dict(response.headers), response.read())
    finally:
        connection.close()


def read_metrics(port):
    """The samples' values, by their names with labels."""
    text = ask(port, "/metrics").body.decode()
    return {name: float(value) for name, value in re.findall(r"^(wend_\S+) (\S+)$", text, re.M)}
