import pytest

from prjudge.report.stats import Rate, auc, risk_ratio


@pytest.mark.parametrize(
    ("rate", "interval"), [(Rate(81, 263), (0.2553, 0.3662)), (Rate(0, 20), (0, 0.1611))]
)
def test_wilson_interval(rate, interval):
    assert rate.interval()[1:] == pytest.approx(interval, abs=1e-4)


def test_one_stratum_gives_the_plain_ratio_and_its_interval():
    # exp(ln 0.5 ± 1.96 √(1/10 - 1/100 + 1/20 - 1/100))
    assert risk_ratio([(Rate(10, 100), Rate(20, 100))]) == pytest.approx((0.5, 0.2466, 1.0136), abs=1e-4)


def test_strata_remove_what_size_explains():
    small, large = (Rate(9, 900), Rate(1, 100)), (Rate(20, 100), Rate(180, 900))
    assert risk_ratio([(Rate(29, 1000), Rate(181, 1000))]).high < 0.3
    assert risk_ratio([small, large]).value == pytest.approx(1)


def test_a_ratio_with_nothing_on_one_side():
    assert risk_ratio([(Rate(0, 3), Rate(20, 100))]).high > 1
    assert risk_ratio([(Rate(0, 0), Rate(20, 100))]) is None


def test_auc_counts_a_tie_as_half():
    assert auc([(0.1, False), (0.2, False), (0.2, True), (0.3, True)]).value == 3.5 / 4
    assert auc([(0.1, True)]) is None
