"""The share of sound tables with random extra columns that are refused or parted, and of planted counts that are seen.

usage: python -m benchmarks.false_alarms [TABLES] [SEED]
"""

import sys
from collections import Counter
from random import Random

import xlaic
from tests.support.extra_columns import sound_table


def alarm(rows):
    try:
        findings = xlaic.compare(rows).findings
    except xlaic.Refused as refusal:
        findings = refusal.findings
    return next((finding.rule for finding in findings if finding.severity != "note"), None)


def with_fewer_records(random):
    """One model has lost a twentieth to a half of the records, which a column of no known name counts."""
    size, n, rate = random.randint(2, 6), int(10 ** random.uniform(1.6, 3.7)), random.uniform(2, 20)
    sizes = [round(n * random.uniform(0.5, 0.95)), *[n] * (size - 1)]
    scores = [round(each * rate * random.uniform(1, 1.02), 1) for each in sizes]
    return [["Model", "AIC", "Umfang"], *zip("ABCDEF", scores, sizes, strict=False)]


def main(tables=20_000, seed=1):
    random = Random(seed)
    alarms = Counter(filter(None, (alarm(sound_table(random)) for _ in range(tables))))
    print(f"False alarms: {alarms.total() / tables:.2%} of {tables:,} tables. {dict(alarms)}")
    seen = sum(bool(alarm(with_fewer_records(random))) for _ in range(tables // 10))
    print(f"Planted counts that were seen: {seen / (tables // 10):.1%} of {tables // 10:,}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
