"""The weights that rank a prompt's records come from the tables in bench/quality/examples."""

import pytest

from bench.quality.cases import Setting
from bench.quality.examples import TYPED, WRITTEN, Examples
from bench.quality.fitting import fit_stored
from hookd.recall.ranking.calibration import Mode, calibration


def test_fitting_the_stored_tables_gives_the_shipped_weights():
    fitted = fit_stored(calibration().model)
    for mode in Mode:
        shipped, again = calibration().modes[mode], fitted.modes[mode]
        # Weights are rounded to hundredths, and another processor may round one the other way.
        assert again.ranker == pytest.approx(shipped.ranker, abs=0.011)
        assert again.gate == pytest.approx(shipped.gate, abs=0.05)
        assert again.bias == pytest.approx(shipped.bias, abs=0.15)


@pytest.mark.parametrize("mode", Mode)
def test_the_tables_hold_no_text_but_the_names_of_corpora_and_settings(mode):
    examples = Examples.load(WRITTEN, mode) + Examples.load(TYPED, mode)
    assert set(examples.setting) == set(Setting)
    assert all(name.isalpha() for name in examples.group)
    assert all(values.dtype.kind == "i" for values in (examples.labels, *examples.features.values()))
