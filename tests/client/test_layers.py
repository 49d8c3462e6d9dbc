"""Each layer of libwend uses only those below it, and no two of its modules use each other."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

LIBRARY = Path("client/lib")
LAYERS = ["base", "transport", "requests", "worlds"]  # from the bottom up, under the public calls
SOURCES = {path: path.read_text() for path in LIBRARY.rglob("*.[ch]")}


def level(path):
    folder = path.relative_to(LIBRARY).parts[0]
    return LAYERS.index(folder) if folder in LAYERS else len(LAYERS)


def includes(text):
    return [Path(name) for name in re.findall(rf'#include "({LIBRARY}/.*)"', text)]


def code(text):
    return re.sub(r"//.*", "", text)


def test_a_layer_includes_none_above_it():
    assert {level(path) for path in SOURCES} == set(range(len(LAYERS) + 1))
    for path, text in SOURCES.items():
        assert [header for header in includes(text) if level(header) > level(path)] == [], path


def test_no_lower_layer_has_or_uses_a_public_call():
    for path, text in SOURCES.items():
        if level(path) < len(LAYERS):
            assert re.findall(r"\bwend_\w+\(", code(text)) == [], path


def test_no_modules_include_each_other():
    modules = TopologicalSorter()
    for path, text in SOURCES.items():
        used = {header.with_suffix("") for header in includes(text)}
        modules.add(path.with_suffix(""), *used - {path.with_suffix("")})
    modules.prepare()  # which raises an error that names any cycle


def test_only_the_context_and_the_dealer_know_zeromq():
    users = [path for path, text in SOURCES.items() if re.search(r"\bzmq[_.]", code(text))]
    assert sorted(user.name for user in users) == ["context.c", "zeromq.c"]
