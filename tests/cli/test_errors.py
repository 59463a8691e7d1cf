import re
from pathlib import Path

import pytest

from audit_spider.cli import plain_errors


def test_a_bug_is_no_failed_gate_and_keeps_its_traceback(capsys):
    with pytest.raises(SystemExit) as ended, plain_errors():
        raise KeyError("oops")
    assert ended.value.code == 3
    details = Path(re.search(r"details in (.*)", capsys.readouterr().err)[1])
    assert "Traceback" in details.read_text()
    details.unlink()


def test_a_lack_of_memory_is_named(capsys):
    with pytest.raises(SystemExit) as ended, plain_errors():
        raise MemoryError
    assert (ended.value.code, capsys.readouterr().err) == (3, "Error: out of memory\n")
