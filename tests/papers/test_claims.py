import numpy as np
import pytest

from hijax.papers import claims

LOW, HIGH = np.arange(20), np.arange(20) + 15


@pytest.mark.parametrize(
    ("count", "verdict"), [(15, "holds"), (14, "inconclusive"), (6, "inconclusive"), (5, "fails")]
)
def test_usually_needs_wilsons_interval_clear_of_a_half(count, verdict):
    evidence = claims.usually(np.arange(20) < count, "do")
    assert (evidence.verdict, evidence.runs) == (verdict, 20)


@pytest.mark.parametrize(
    ("second", "verdict"),
    [((LOW, HIGH), "holds"), ((LOW, LOW), "inconclusive"), ((HIGH, LOW), "fails")],
)
def test_beats_needs_every_contest(second, verdict):
    assert claims.beats({"first": (LOW, HIGH), "second": second}).verdict == verdict


def test_one_narrow_loss_among_many_contests_is_not_a_failure():
    loss = {"narrow": (LOW + 5, LOW)}
    assert claims.beats(loss).verdict == "fails"
    assert claims.beats(loss | {str(i): (LOW, LOW) for i in range(20)}).verdict == "inconclusive"


def test_two_seeds_settle_nothing():
    assert claims.beats({"a": ([1, 2], [3, 4])}).verdict == "inconclusive"
    assert claims.usually([True, True], "do").verdict == "inconclusive"
