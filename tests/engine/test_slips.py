"""Each slip that the figures give away is refused, and its sound neighbours are not."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import xlaic
from tests.support.tables import compared, grid, loud
from xlaic.functions import call
from xlaic.reading.cells import VALUE_ERROR


@pytest.mark.parametrize(
    ("table", "rule", "cells"),
    [
        ("model,AIC / A,828.7 / B,0", "score-placeholder", "B3"),
        ("model,BIC / A,-828.7 / B,0 / C,-790.1", "score-placeholder", "B3"),
        ("model,AIC / A,512.3 / B,2911.8 / C,0 / D,0.00", "score-placeholder", "B4 B5"),
        ("A,828.7 / B,825.8 / C,0", "score-placeholder", "B3"),
        ("model,AIC / A,828.7 / B,-9999", "score-placeholder", "B3"),
        ("model,AIC / A,48211.7 / B,9999 / C,48230.2", "score-placeholder", "B3"),
        ("model,loglik,k / A,-412.4,2 / B,0,3", "score-placeholder", "B3"),
        ("model,-2LL,k,AIC / A,824.8,2,828.8 / B,0,3,6", "score-placeholder", "B3"),
        ("model,k,AIC / A,2,828.8 / B,3,6", "score-placeholder", "C3"),
        ("model,k,n,BIC / A,2,48,832.5 / B,3,48,11.61", "score-placeholder", "D3"),
        ("model,loglik,k / A,-412.4,2 / B,410.9,2", "sign-differs", "B3"),
        ("model,loglik,k / A,-412.4,2 / B,478.3,1 / C,-409.4,3", "sign-differs", "B3"),
        ("model,NLL,k / A,412.4,2 / B,-410.9,2 / C,409.4,3", "sign-differs", "B3"),
        ("model,AIC / A,-820.3 / B,822.1 / C,-815", "sign-differs", "B3"),
        ("model,loglik,k,AIC / A,-412.4,2,828.8 / B,410.9,2,-817.8 / C,-409.4,3,824.8", "sign-differs", "D3"),
        ("model,loglik,k / P,-3980.2,1 / G,-1412.4,2 / L,1410.9,2 / B,-1409.4,3", "sign-differs", "B4"),
        ("model,AIC,n / A,3828.7,200 / B,1060.1,200", "gap-of-a-unit", "B3"),
        ("model,AIC,n / A,6591.8,200 / B,6583.5,200 / C,1060.1,200", "gap-of-a-unit", "B4"),
        ("model,AIC,n / A,1065.6,200 / B,1060.1,200 / C,3820.4,200", "gap-of-a-unit", "B4"),
        ("model,AIC,n,censoring / A,3828.7,200,1e6 / B,1480.1,200,1e6", "gap-of-a-unit", "B3"),
        ("model,AIC,n,n_exact / A,2828.7,200,100 / B,1445.1,200,100", "gap-of-a-unit", "B3"),
        ("model,k,AIC,BIC / A,2,3828.7,3835.3 / B,2,1060.1,1066.7", "gap-of-a-unit", "C3"),
        ("model,formula,AIC / M1,cost ~ age,9421.6 / M2,log(cost) ~ age,1310.2", "label-shows-transform", "A3"),
        ("model,AIC / sqrt(y) ~ age,4421.6 / log(y) ~ age,1310.2", "label-shows-transform", "A3"),
        ("model,AIC / lr ~ age,-41.6 / log(lr) ~ age,210.2", "label-shows-transform", "A3"),
        ("model,AIC,BIC / A,842.2,-842.9 / B,836.9,-845.3", "aic-and-bic-conflict", "C2 C3"),
        ("model,AIC,BIC / A,1204.2,1200.1 / B,1196.3,1188.1", "aic-and-bic-conflict", "C2 C3"),
        ("model,AIC,BIC,n / A,842.2,6120.4,100 / B,836.9,6075.3,100", "aic-and-bic-conflict", "C2 C3"),
        ("model,AIC,BIC / A,8253.021,8296.162 / B,7836.410,7879.243", "scores-imply-other-n", "C2"),
    ],
)
def test_a_slip_is_refused_at_its_cell(table, rule, cells):
    assert loud(compared(table).findings) == [(rule, cell) for cell in cells.split()]


@pytest.mark.parametrize(
    "table",
    [
        "model,AIC / A,-12.4 / B,0 / C,7.7",
        "A,0 / B,34.5 / C,260.1",
        "model,AIC / A,999 / B,1004 / C,1140",
        "model,loglik,k,AIC / A,2,2,0 / B,-40,1,82",
        "model,AIC / A,-8.2 / B,9.1 / C,14.6",
        "model,AIC / Beta,-412.4 / Normal,96.3",
        "model,AIC,n / Lognormal,3828.7,200 / Normal,4951.3,200",
        "model,AIC,n / Poisson,3828.7,200 / NB2,1060.1,200",
        "model,AIC,n,measure / A,3828.7,200,mass / B,1060.1,200,mass",
        "model,AIC / cost ~ age,9421.6 / log(cost) ~ age,9402.3",
        "model,AIC,rescaled / cost ~ age,9421.6, / log(cost) ~ age,8310.2,ln",
        "model,AIC / log(y) ~ age,1310.2 / ln(y) ~ age + area,1102.6 / Null,1620.4",
        "model,AIC,BIC / A,8.2,7.4 / B,9.9,8.7",
        "model,AIC,BIC / GLM,8253.02,8296.16 / GAM,7994.41,8061.53 / GLM 2,8217.43,8267.76",
    ],
)
def test_a_sound_neighbour_is_ranked(table):
    assert not loud(compared(table).findings)


LOGGED = """log(cost) ~ age|lm(log(cost + 1) ~ age)|np.log(cost) ~ C(area)|M2: ln(paid) = a + b age|log_cost ~ age
logcost ~ age|cost_log ~ age|I(cost/1000) ~ age|OLS ln y|Normal on logs|OLS on log(cost)|Gaussian, log(claims)
Normal on log cost|Normal (log-transformed)|Normal (logged claims)|log10(cost) ~ age
Log-cost OLS|log(claim) normal|lm_log"""
NOT_LOGGED = """cost ~ log(age)|cost ~ age + offset(log(exposure))|Gamma (log link)|Gamma, link = log|Lognormal
Log-logistic|age + log(sum insured)|Gaussian, log link|Lognormal ~ age|logit ~ age|lognorm|Poisson log-linear
glm(cost ~ age, family = Gamma(link = log))|s(log(age), k = 5)|Log-normal on age|age + log(year)|logistic ~ age
log(claims history) + age|Gaussian_log"""


@pytest.mark.parametrize(
    ("label", "status"),
    [(label, "refused") for label in LOGGED.replace("\n", "|").split("|")]
    + [(label, "unverified") for label in NOT_LOGGED.replace("\n", "|").split("|")],
)
def test_which_labels_show_a_transform(label, status):
    assert xlaic.compare([["model", "AIC"], ["Gamma", 9421.6], [label, 6310.2]]).status == status


def test_a_cell_refuses_too_and_a_sound_pair_keeps_its_ratio():
    table = grid("model,AIC / A,828.7 / B,825.8 / C,0")
    assert call("AICWEIGHT", ["A", table]) == call("EVRATIO", ["A", "C", table]) == VALUE_ERROR
    assert call("EVRATIO", ["B", "A", table]) == pytest.approx(math.exp(1.45))


def test_a_slip_is_waived_in_its_models_row():
    table = "model,AIC,waive,reason / A,28.7,, / B,0,score-placeholder,checked in R"
    assert compared(table).status == "waived"


def test_a_declared_conflict_is_not_repeated_as_a_guess():
    result = compared("model,AIC,n,unit / A,3828.7,200,USD / B,1060.1,200,$000")
    assert loud(result.findings) == [("unit-differs", "D3")]


@given(st.integers(0, 10**6), st.sampled_from([20, 200, 2000]), st.floats(0.3, 2), st.sampled_from([1e3, 1e6]))
def test_real_fits_are_ranked_in_one_unit_and_refused_in_two(seed, n, sdlog, factor):
    claims = np.random.default_rng(seed).lognormal(9, sdlog, n)

    def lognormal(amounts):
        logs = np.log(amounts)
        return stats.lognorm.logpdf(amounts, logs.std(), scale=np.exp(logs.mean())).sum()

    gamma = stats.gamma.logpdf(claims, *stats.gamma.fit(claims, floc=0)).sum()
    normal = stats.norm.logpdf(claims, claims.mean(), claims.std()).sum()
    others = [["model", "loglik", "k", "n"], ["Gamma", gamma, 2, n], ["Normal", normal, 2, n]]
    assert not loud(xlaic.compare([*others, ["Lognormal", lognormal(claims), 2, n]]).findings)
    slipped = xlaic.compare([*others, ["Lognormal", lognormal(claims / factor), 2, n]])
    assert ("gap-of-a-unit", "B4") in loud(slipped.findings)


@pytest.mark.parametrize("error", ["#REF!", "#N/A", "#NAME?", "#DIV/0!", "#¡VALOR!", "#NV", "Err:502", "####"])
def test_an_error_value_as_text_declares_nothing(error):
    result = xlaic.compare([["model", "AIC", "unit"], ["#1", 244, error], ["#2", 238, error]])
    assert loud(result.findings) == [("basis-error", "C2"), ("basis-error", "C3")]


@pytest.mark.parametrize(
    ("header", "entry", "status"),
    [("note", "", "refused"), ("case_weights", "count", "unverified"), ("n_exact", "5", "unverified")],
)
def test_a_fingerprint_of_fewer_records_needs_a_cause(header, entry, status):
    row = f"40,n=5 sum=12500 sumsq=41250000,{entry}"
    assert compared(f"model,AIC,n,fingerprint,{header} / A,244,{row} / B,238,{row}").status == status
