#!/usr/bin/python3
"""How the CPU time of a reload grows with the number of map files. It should be in proportion."""

import contextlib
import signal
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from harness import Service, random_rows, write_map  # noqa: E402


def reload_seconds(count):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            write_map(Path(folder, f"{number}.map"), random_rows(number, 40, 1))
        with contextlib.closing(Service("--index=none", folder)) as service:
            before = service.start().cpu_seconds()
            service.process.send_signal(signal.SIGHUP)
            service.wait_for_log("reloaded: ")
            return service.cpu_seconds() - before


def main():
    few, many = reload_seconds(2000), reload_seconds(20000)
    print(f"2,000 files: {few:.3f} s; 20,000 files: {many:.3f} s, {many / few:.1f} times as long")


if __name__ == "__main__":
    main()
