"""Ranks over several problems, against SciPy and scikit-posthocs, and the files of a study."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
import xarray as xr
from scipy import stats

import hijax
from hijax import analysis
from hijax.analysis import report
from hijax.analysis.latex import escape
from hijax.analysis.ranks import rank_methods

NAMES = ["a_b", "50% & #1", r"\input{x} $^~[<|>]", *(f"method {n}" for n in range(9))]


@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "no ties"])
def test_the_statistics_are_scipy_s_and_scikit_posthocs_s(decimals):
    values = pd.DataFrame(
        (np.random.default_rng(0).normal(size=(20, 6)) + np.arange(6) / 2).round(decimals)
    )
    found = rank_methods(values)
    np.testing.assert_allclose(found.mean.sort_index(), values.rank(axis=1).mean())
    assert found.p_value == pytest.approx(stats.friedmanchisquare(*values.T.values).pvalue)
    theirs = scikit_posthocs.posthoc_siegel_friedman(values, p_adjust="holm").values
    np.testing.assert_allclose(
        found.pairs["Holm p"], theirs[found.pairs["First"], found.pairs["Second"]]
    )
    is_called = found.pairs["Better"] != "unclear"
    assert 0 < is_called.sum() < 15
    assert (is_called == (found.pairs["Holm p"] < 0.05)).all()
    assert (is_called == (found.pairs["Gap in mean rank"] >= found.critical_difference)).all()


def test_two_methods_get_the_sign_test_and_groups_join_the_alike():
    assert rank_methods(
        pd.DataFrame({"a": [1] * 9, "b": [2] * 7 + [1, 0]})
    ).p_value == pytest.approx(18 / 256)
    assert rank_methods(pd.DataFrame(np.ones((5, 3)))).p_value == 1
    assert rank_methods(pd.DataFrame([[1, 2, 3, 4]] * 12)).groups == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize(("methods", "problems"), [(2, 24), (3, 5), (10, 24)])
def test_copies_of_a_method_are_seldom_called_different(methods, problems):
    draws = np.random.default_rng(0).lognormal(size=(400, problems, methods)).round(1)
    alarms = sum((rank_methods(pd.DataFrame(d)).pairs["Better"] != "unclear").any() for d in draws)
    assert analysis.wilson(alarms, 400).low <= 0.05


@pytest.fixture
def study(result):
    """Method m ends near 10^(m - 9), but on the last of three problems the first ends at 1,000."""
    random = np.random.default_rng(0)

    def cell(m, problem):
        ends = random.uniform(1.01, 1.4, 20) * 10.0 ** (3 if (m, problem) == (0, 2) else m - 9)
        losses = np.column_stack([np.full(20, 1e4), ends])
        return result(losses).assign_coords(label=f"{NAMES[m]}, problem=p_{problem}")

    cells = [[cell(m, problem) for problem in range(3)] for m in range(12)]
    whole = xr.combine_nested(cells, ["algorithm", "problem"], coords="all")
    return whole.assign_coords(algorithm=NAMES, problem=["p_0", "p_1", "p_2"]).assign_attrs(
        problem_minimum=0
    )


@pytest.fixture
def drawn(monkeypatch):
    figures = {}
    monkeypatch.setattr(report.style, "save_figures", lambda new, folder: figures.update(new))
    return figures


def test_a_study_by_hand(study, drawn, tmp_path):
    *_, overall = report.write_report(study, tmp_path, reference="a_b")
    ranks = pd.read_csv(tmp_path / "ranks.csv").set_index("algorithm")["mean_rank"]
    np.testing.assert_allclose(ranks[NAMES], [14 / 3, *(np.arange(2, 13) - 1 / 3)])
    summary = overall.summary.set_index("Method").loc[NAMES]
    assert summary["Wins / ties / losses"].tolist() == ["", *["2 / 0 / 1"] * 11]
    # 1.2e-7 is under the 45 targets from 100 down to 10^-6.8.
    assert summary["Targets solved"].iloc[2] == f"{100 * 45 / 51:.1f} %"
    for name in ("critical-difference", "boxes", "convergence", "targets"):
        drawn[name].draw_without_rendering()
    assert [line.get_label() for line in drawn["targets"].axes[0].lines] == NAMES
    with pytest.raises(hijax.InputError, match="Did you mean 'a_b'"):
        report.write_report(study, tmp_path, reference="ab")


def test_a_name_is_text_to_latex():
    assert escape("a_b 50% &\n\\x{}") == r"a\_b 50\% \& \textbackslash{}x\{\}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.usefixtures("drawn")
def test_the_table_compiles_alone_and_inside_a_paper(study, tmp_path):
    report.write_report(study, tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{table}\typeout{went on}\end{document}"
    )
    for file in ("table.tex", "paper.tex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", file]
        log = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert "Output written" in log
    assert "went on" in log
