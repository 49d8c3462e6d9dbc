"""What the built libraries export and need."""

import os
import re
import subprocess
from pathlib import Path

import pytest

LIBRARIES = Path(os.environ["WEND_BUILD"]) / "lib"
HEADERS = Path("client/include/wend")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def declared_in(headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^WEND_API [^;(]*?(\w+)[(\[;]", text, re.MULTILINE))


@pytest.mark.parametrize("suffix", [".so", ".a"])
@pytest.mark.parametrize("name", ["wend", "wend-embed"])
def test_exactly_the_declared_symbols_are_exported(name, suffix):
    table = "--dynamic" if suffix == ".so" else "--extern-only"
    listing = output_of("nm", table, "--defined-only", LIBRARIES / f"lib{name}{suffix}")
    exported = set(re.findall(r"^\w+ \w (?!_)(\S+)$", listing, re.MULTILINE))
    embed = {HEADERS / "embed.h"}
    assert exported == declared_in(embed if name == "wend-embed" else {*HEADERS.iterdir()} - embed)
    assert all(symbol.startswith("wend_") for symbol in exported)


def test_libwend_needs_only_zeromq_and_msgpack():
    dynamic = output_of("readelf", "--dynamic", LIBRARIES / "libwend.so")
    needed = set(re.findall(r"\(NEEDED\).*\[lib([a-z]+)", dynamic))
    assert "zmq" in needed
    assert needed <= {"zmq", "msgpackc", "msgpack", "c", "m", "asan", "ubsan", "tsan"}
    assert "[libwend.so.1]" in dynamic


@pytest.mark.skipif(bool(os.environ.get("WEND_SANITIZE")), reason="sanitizers add their own")
def test_libwend_has_no_variable_outside_its_handles_but_the_claim_on_descriptors():
    listing = output_of("objdump", "--syms", LIBRARIES / "libwend.a")
    assert re.findall(
        r" O \.(?:bss|data|data\.rel|data\.rel\.local)\s.*\s(\S+)$", listing, re.M
    ) == ["claimant"]
