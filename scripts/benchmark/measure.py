"""Running one contender as a process of its own."""

import os
import subprocess
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of its largest process
    output: str


def measure(*command: object) -> Measured:
    began = time.monotonic()
    words = list(map(str, command))
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            said = errors.read()[-2000:]
            raise SystemExit(f"{' '.join(words)} ended with status {process.returncode}\n{said}")
    cpu = usage.ru_utime + usage.ru_stime
    return Measured(time.monotonic() - began, cpu, usage.ru_maxrss / 1024, output)
