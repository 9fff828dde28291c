"""Runs the Python blocks of the manual. Those of a page run in order, as one program."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import loopwright as lw

CHECKOUT = Path(__file__).parents[3]


class Client(ThreadPoolExecutor):
    """Stands in for a Dask cluster."""

    def __init__(self, address):
        super().__init__(2)

    def get_executor(self):
        return self


def test_each_python_block_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.setitem(sys.modules, "distributed", SimpleNamespace(Client=Client))
    fuzz = lw.fuzz
    monkeypatch.setattr(lw, "fuzz", lambda *given, **rest: fuzz(*given, **rest | {"count": 30}))

    count = 0
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]:
        names = {}
        for block in re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")):
            exec(compile(block, page.name, "exec"), names)  # noqa: S102
            count += 1
    assert count >= 6
    assert capsys.readouterr().out == "[20]\nFalse\n"
