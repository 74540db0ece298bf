"""Chen (2010): a decaying learning rate, against one that grows while the error falls."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import hijax
from hijax.algorithms.gradient.bp import BPState
from hijax.analysis import Comparison, Runs, compare, plots, style
from hijax.papers.claims import NOT_IN_PAPER, Claim, beats
from hijax.papers.findings import Chapter, Findings, group
from hijax.problems.task import Scalar

SEEDS = 1024
FIGURES = ("error-curves", "solved")
RATE, DECAY, GOAL, EPOCHS = 0.1, 1e-3, 1e-5, 300
RESTART_PERIOD = 100
INPUTS = {"raw": "Inputs as printed", "scaled": "Inputs scaled to [−1, 1]"}


def _error(state: BPState, problem: hijax.Problem) -> Scalar:
    """The error of this epoch. The loss is that of the best so far, so it never rises."""
    return state.current_loss


def run(seeds: int = SEEDS) -> dict[str, xr.Dataset]:
    """Each rule, on the inputs as printed and scaled."""
    rules = {
        "Decay": hijax.bp(RATE, hijax.decaying_rate, decay=DECAY),
        "Improved": hijax.bp(RATE, hijax.improved_rate, decay=DECAY),
        "Improved, shrinking by 0.7": hijax.bp(RATE, hijax.improved_rate, decay=-np.log(0.7)),
        "Plain BP": hijax.bp(RATE, hijax.decaying_rate, decay=0.0),
    }
    methods: dict[str, hijax.Algorithm] = {
        name: hijax.watch(bp, error=_error) for name, bp in rules.items()
    }
    methods["Restarted BP"] = hijax.restart(rules["Plain BP"], RESTART_PERIOD)
    return {
        f"{inputs}: {name}": hijax.run(
            algorithm, hijax.problems.learning_rate(inputs == "scaled"), seeds, EPOCHS, target=GOAL
        )
        for inputs in INPUTS
        for name, algorithm in methods.items()
    }


def findings(runs: Mapping[str, xr.Dataset]) -> Findings:
    """The claims, figures and tables of `run`'s results."""
    by_inputs = {inputs: compare(group(runs, inputs)) for inputs in INPUTS}
    errors = {
        inputs: {
            name: Runs.of(runs[f"{inputs}: {name}"], "error") for name in ("Decay", "Improved")
        }
        for inputs in INPUTS
    }
    claims = [c for i, found in by_inputs.items() for c in _claims(i, errors[i], found)]
    sections = [
        Chapter(
            "The error curves",
            f"A 2-3-1 network fits four points by full-batch descent from a rate of {RATE}, for at "
            f"most {EPOCHS} epochs. The decay rule multiplies the rate by exp(−{DECAY}) each "
            "epoch. The improved rule does too, unless the error fell: then it multiplies by 1.05. "
            "A run is the smoother if its error rose in a smaller share of its epochs, and one "
            "that diverged ranks last.\n\n"
            "These are the paper's Figures 2 and 3, on the inputs as printed: the median and "
            "quartiles over seeds, with the first six seeds in grey.",
            {"error-curves": _error_figure(errors["raw"])},
        ),
        Chapter(
            "At equal cost",
            "An epoch costs three forward passes under every rule. Plain BP keeps its rate, and "
            f"restarted BP starts afresh every {RESTART_PERIOD} epochs.\n\n"
            + "\n\n".join(f"### {INPUTS[i]}\n\n{c.markdown()}" for i, c in by_inputs.items()),
            {"solved": _solved_figure(by_inputs)},
        ),
    ]
    return Findings("Learning-rate rules", "Chen (2010)", claims, sections, runs)


def roughness(errors: Runs) -> np.ndarray:
    """The share of each run's epochs in which its error rose; infinite if it diverged."""
    rises = np.count_nonzero(errors.loss[:, 1:] > errors.loss[:, :-1], axis=1)
    return np.where(errors.diverged, np.inf, rises / np.maximum(errors.stopped_at, 1))


def _claims(inputs: str, errors: Mapping[str, Runs], found: Comparison) -> list[Claim]:
    epochs = {name: runs.to_target(GOAL, "step") for name, runs in errors.items()}
    faster = {"on epochs to the goal": (epochs["Improved"], epochs["Decay"])}
    smoother = {
        "on rises in the error": (roughness(errors["Improved"]), roughness(errors["Decay"]))
    }
    by_cost = {
        f"against {rival}": (found.scores["Improved"], found.scores[rival])
        for rival in ("Plain BP", "Restarted BP")
    }
    claims = [
        ("converges faster than decay", "Figures 2 and 3", faster),
        ("converges more smoothly than decay", "Figures 2 and 3", smoother),
        ("beats plain and restarted BP at equal cost", NOT_IN_PAPER, by_cost),
    ]
    return [
        Claim(f"The improved rule {text} ({inputs} inputs)", paper, beats(contests))
        for text, paper, contests in claims
    ]


@style.styled()
def _error_figure(errors: Mapping[str, Runs]) -> Figure:
    figure, panels = style.panels(2, sharey=True)
    for axes, (name, runs) in zip(panels, errors.items(), strict=True):
        style.log_scale(axes, "y")
        axes.set(title=f"{name} rule", xlabel="Epochs", xlim=(0, EPOCHS), ylim=(GOAL / 10, 100))
        for error, last in zip(runs.loss[:6], runs.stopped_at, strict=False):
            axes.plot(error[: last + 1], color="#888888", lw=0.6, label="Single runs")
        plots.bands(axes, {"Median and quartiles": (runs.step, runs.loss)})
        axes.axhline(GOAL, color="black", lw=0.9, linestyle="--", label="Goal")
    panels[0].set_ylabel("Mean squared error")
    style.legend(figure)
    return figure


@style.styled()
def _solved_figure(by_inputs: Mapping[str, Comparison]) -> Figure:
    figure, panels = style.panels(2, sharey=True)
    for axes, (inputs, found) in zip(panels, by_inputs.items(), strict=True):
        plots.solved_curves(axes, found.methods, GOAL)
        axes.set(title=INPUTS[inputs], xlim=(20, None))
    panels[1].set_ylabel("")
    style.legend(figure)
    return figure
