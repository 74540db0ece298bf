"""Run every example in the README, the docs and the docstrings, at reduced size."""

import doctest
import importlib
import pkgutil
import re
import shlex
import sys
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

import hijax
from hijax.cli import app
from hijax.model import contest, method
from hijax.papers import NAMES, fog_data, paper, toolbox, xor

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
SEEDS = re.compile(r"(seeds ?=? ?)\d[\d_]*")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if re.search(r"^```(python|sh)", page.read_text("utf-8"), re.MULTILINE)
]

pytestmark = pytest.mark.usefixtures("brisk")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("experiments").symlink_to(ROOT / "experiments")
    Path("table.xlsx").symlink_to(ROOT / "tests/tables/forms/title-and-empty-sheet.xlsx")


@pytest.fixture
def with_smaller_defaults(monkeypatch):
    for name in NAMES:
        monkeypatch.setattr(paper(name), "SEEDS", 2)
    for limit, value in {"GENERATIONS": 100, "PASSES": 300, "EQUAL_COST": 1000}.items():
        monkeypatch.setattr(xor, limit, value)
    monkeypatch.setattr(toolbox, "STEPS", 70)
    monkeypatch.setattr(hijax, "centre_bias", partial(hijax.centre_bias, budget=600, dim=3))
    hours = fog_data.load().query("fog == 1 or index % 30 == 0").reset_index(drop=True)
    monkeypatch.setattr(fog_data, "load", lambda: hours)
    monkeypatch.setattr(contest, "METHODS", ("lm", "bp"))
    monkeypatch.setattr(contest, "WORK", 1)
    monkeypatch.setattr(method, "RECIPES", {"medium": method.RECIPES["medium"]})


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
@pytest.mark.usefixtures("with_smaller_defaults")
def test_the_page_s_examples_run(page):
    namespace = {"__name__": "example"}
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        code = SEEDS.sub(r"\g<1>2", code)
        if title:
            Path(title).write_text(code, "utf-8")
            importlib.invalidate_caches()
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", "").splitlines()):
                run_command(line)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.usefixtures("with_smaller_defaults")
def test_the_paper_s_script_runs(name, capsys):
    code = (ROOT / "experiments" / f"{name.replace('-', '_')}.py").read_text("utf-8")
    exec(compile(SEEDS.sub(r"\g<1>2", code), name, "exec"), {})
    assert re.search("Median loss|average precision", capsys.readouterr().out)


@pytest.mark.usefixtures("hasty")
def test_the_docstrings_examples_run():
    names = [m.name for m in pkgutil.walk_packages(hijax.__path__, "hijax.")]
    modules = [importlib.import_module(name) for name in names if name != "hijax.__main__"]
    found = [doctest.testmod(module, extraglobs={"hijax": hijax}) for module in modules]
    assert sum(each.attempted for each in found) > 30
    assert not sum(each.failed for each in found)


def test_the_manual_shows_the_example_search_as_it_is():
    example = (ROOT / "experiments/differential_evolution.py").read_text("utf-8")
    assert example in (ROOT / "docs/own-search.md").read_text("utf-8")
