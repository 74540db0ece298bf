"""Run every example in the README, the docs and the docstrings, with fewer seeds."""

import doctest
import importlib
import pkgutil
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import hijax
from hijax.cli import app

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r'--8<-- "(.+)"')
SEEDS = re.compile(r"(seeds ?=? ?)\d[\d_]*")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if re.search(r"^```(python|sh)", page.read_text("utf-8"), re.MULTILINE)
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "hijax", "other commands belong in a console block"
    output = None
    if ">" in arguments:
        *arguments, _, output = arguments
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    if output:
        Path(output).write_text(done.stdout, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_s_examples_run(page):
    namespace = {"__name__": "example"}
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        code = INCLUDE.sub(lambda match: (ROOT / match[1]).read_text("utf-8"), code)
        code = SEEDS.sub(r"\g<1>4", code)
        if title:
            Path(title).write_text(code, "utf-8")
            importlib.invalidate_caches()
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", "").splitlines()):
                run_command(line)


def test_the_docstrings_examples_run():
    names = [m.name for m in pkgutil.walk_packages(hijax.__path__, "hijax.")]
    modules = [importlib.import_module(name) for name in names if name != "hijax.__main__"]
    found = [doctest.testmod(module, extraglobs={"hijax": hijax}) for module in modules]
    assert sum(each.attempted for each in found) > 30
    assert not sum(each.failed for each in found)
