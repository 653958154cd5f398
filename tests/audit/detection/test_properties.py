"""Tables made at random. Their figures come from the textbook formulas, not from xlaic."""

import math
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sheets import alarms, sheet, turned, verdicts
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.reading.addresses import address
from xlaic.reading.models import read_table

LABELS = ["gamma", "Burr", "null", "age + area", "M3", "log-normal", "Mean", "phi(t) p(.)", "Pareto II", "Total cover"]
HEADERS = {
    "model": ["Model", "Distribution", "Covariates", ""],
    "k": ["k", "df", "No. of parameters", "np"],
    "n": ["n", "Sample size"],
    "loglik": ["logLik", "LL", "Log-likelihood"],
    "negative": ["-lnL", "Likelihood"],
    "twice": ["-2LL", "−2 log L"],
    "delta": ["Δ{}", "delta", "d{}"],
    "weight": ["weight", "{}Wt", "wi"],
    "other": ["R2", "RMSE"],
}


class Made(NamedTuple):
    rows: list[list[str]]
    sets: list[dict[str, float]]  # each model's score
    places: dict[tuple[int, str, str], tuple[int, int]]  # of each set's, model's and role's cell
    as_text: bool


def figures(random, criterion, scale):
    n = random.randint(30, 400)
    fits = {}
    for label in random.sample(LABELS, random.randint(3, 6)):
        k, loglik = random.randint(1, 8), -scale - random.uniform(0, 6)
        penalty = {"AIC": 2 * k, "AICc": 2 * k + 2 * k * (k + 1) / (n - k - 1), "BIC": k * math.log(n)}[criterion]
        fits[label] = {"k": k, "n": n, "loglik": loglik, "negative": -loglik, "twice": -2 * loglik}
        fits[label] |= {"score": penalty - 2 * loglik, "other": random.random()}
    best = min(fit["score"] for fit in fits.values())
    total = sum(math.exp((best - fit["score"]) / 2) for fit in fits.values())
    for fit in fits.values():
        fit |= {"delta": fit["score"] - best, "weight": math.exp((best - fit["score"]) / 2) / total}
    return dict(sorted(fits.items(), key=lambda pair: pair[1]["score"])) if random.random() < 0.5 else fits


@st.composite
def tables(draw):
    random = draw(st.randoms(use_true_random=True))
    criterion = random.choice(["AIC", "AICc", "BIC"])
    roles = ["score", "k", random.choice(["loglik", "negative", "twice"]), "delta", "weight"]
    roles += random.sample(["n", "other"], random.randint(0, 2))
    random.shuffle(roles)
    decimals = {role: random.randint(2 if role == "weight" else 1, 4) for role in roles} | {"k": 0, "n": 0}
    header = [random.choice(HEADERS.get(role, ["{}"])).format(criterion) for role in ["model", *roles]]
    sets = [figures(random, criterion, scale) for scale in random.sample([40, 300, 2000], random.randint(1, 3))]
    parting = random.choice(["column", "written once", "sections", "stacked", "empty rows", "nothing"])
    is_turned = parting in ("column", "written once") and random.random() < 0.4
    lead = ["Book"] if parting in ("column", "written once") and len(sets) > 1 else []
    left = [""] * random.randint(0, 2)
    rows = [] if is_turned else random.choice([[], [["Table 2. Models ranked by AIC"]], [["Fits"], []]])
    rows, places = [*rows, left + lead + header], {}
    for index, fits in enumerate(sets):
        if index and parting in ("stacked", "empty rows"):
            rows += [[], left + header] if parting == "stacked" else [[]]
        if parting == "sections" and len(sets) > 1:
            rows.append([*left, f"Book {index}"])
        for place, (label, fit) in enumerate(fits.items()):
            name = [f"Book {index}" if parting == "column" or not place else ""] * len(lead)
            places |= {(index, label, r): (len(rows), len(left + name) + 1 + i) for i, r in enumerate(roles)}
            rows.append([*left, *name, label, *(f"{fit[role]:.{decimals[role]}f}" for role in roles)])
    if is_turned:
        rows, places = turned(rows), {key: place[::-1] for key, place in places.items()}
    rows += random.choice([[], [[*left, "Note: smaller is better."]], [[], [*left, "Source: own fits"]]])
    scores = [{label: round(fit["score"], decimals["score"]) for label, fit in fits.items()} for fits in sets]
    return Made(rows, scores, places, random.random() < 0.5)


@given(tables())
def test_a_sound_table_is_read_whole_and_raises_nothing(made):
    found = verdicts(sheet(made.rows, made.as_text))
    assert [dict(zip(verdict.labels, verdict.scores, strict=True)) for verdict in found] == made.sets
    assert alarms(found) == set()


@given(tables(), st.sampled_from(["score", "delta", "weight", "blank"]), st.randoms(use_true_random=True))
def test_a_planted_fault_is_found_at_its_cell(made, fault, random):
    index = random.randrange(len(made.sets))
    label = random.choice(list(made.sets[index]))
    row, column = made.places[index, label, "score" if fault == "blank" else fault]
    rows = [list(line) for line in made.rows]
    number = float(rows[row][column])
    change = 0.3 if fault == "weight" else 25
    rows[row][column] = "" if fault == "blank" else f"{number + change:.4f}"
    assert address(row, column) in {cell for _, cell in alarms(verdicts(sheet(rows, made.as_text)))}


def assert_same_verdict(plain):
    rules = load_rules()
    found, strict = verdicts(plain), judge(read_table(plain.rows, rules.vocabulary), rules)
    assert [(v.status, list(v.weights)) for v in found] == [(v.status, list(v.weights)) for v in strict]


PLAIN = {
    "AIC": ["244.2", "238.6", "239.8", "", "NA", "#DIV/0!", "9000"],
    "k": ["2", "3", "-1", ""],
    "n": ["40", "40", "40", "25"],
    "unit": ["USD", "USD", "$000"],
}


@given(st.data(), st.lists(st.sampled_from(["k", "n", "unit"]), unique=True), st.integers(2, 5))
def test_a_plain_table_gets_the_verdict_of_the_functions(data, more, size):
    roles = data.draw(st.permutations(["AIC", *more]))
    rows = [["model", *roles]]
    labels = data.draw(st.permutations("AabcdE"))[:size]
    rows += [[label, *(data.draw(st.sampled_from(PLAIN[role])) for role in roles)] for label in labels]
    assert_same_verdict(sheet(rows))


@pytest.mark.parametrize(
    "text",
    [
        "Model,AIC,Method / A,100,lmer REML / B,102,lmer ML",
        "Model,AIC,Converged / A,100,max iterations / B,102,success",
        "Model,AIC,Use / A,100,keep / B,102,drop",
        "model,AIC,measure / A,100,paid / B,102,incurred",
        "model,AIC,data / A,101,x / B,99,x / A,100,y / B,104,y",
        "model,AIC / Linear,100 / Quadratic,104 / Mean,102",
        "model,AIC,fitter / Gamma,100,ab / Burr,102,ab / Gamma,101,cd",
        "Model,logLik,N,BIC / A,-733413.38863761,99633,1466918.85 / B,-733411.65556184,99636,1466915.39",
        "model,loglik,n,AICc / A,-648,90,1311.11 / B,-653,90,1310.37 / C,-647,90,1311.07",
        "Model,logLik,k,n,AIC / A,-120,2,40,122 / B,-118,3,40,121",
        "1,100 / 2,102",
    ],
)
def test_no_guess_overrules_the_functions(text):
    assert_same_verdict(sheet([line.split(",") for line in text.split(" / ")], as_text=True))


WORDS = [
    *["", "", "", "", "Model", "AIC", "AICc", "BIC", "ΔAIC", "delta", "weight", "w", "k", "df", "n", "logLik", "-2LL"],
    *["Likelihood", "Deviance", "set", "Species", "use", "no", "score", "criterion", "AIC north", "AICca", "?AIC"],
    *["A", "B", "A_x", "Min", "Total", "Note: a b c d.", "NA", "-", "---", "#N/A", "(1)", "<0.01", "1,234"],
    *["0", "1", "2", "3", "0.5", "244.2", "238.6", "-120.1", "1e308", "-1e308", "2025", "1e-320"],
]
AREAS = st.builds(lambda r, c, h, w: f"{address(r, c)}:{address(r + h, c + w)}", *[st.integers(0, 3)] * 4)


@given(tables(), st.randoms(use_true_random=True), st.lists(AREAS, max_size=2), st.sampled_from([0.05, 0.3, 1]))
def test_no_sheet_breaks_the_finder(made, random, merged, damage):
    rows = [[random.choice(WORDS) if random.random() < damage else c for c in row] for row in turned(turned(made.rows))]
    for verdict in verdicts(sheet(rows, made.as_text, merged)):
        assert verdict.status == "refused" or math.isclose(sum(verdict.weights), 1)
