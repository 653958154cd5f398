"""Time `xlaic check --format csv` beside the baselines, in turns, as whole processes (Unix).

usage: python against_baselines.py DATA_DIR [one|many|big ...]     DATA_DIR comes from make_inputs.py
Needs pandas and python-calamine; R with readxl is used when present. Exits 1 if a target is missed.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
TARGETS = {"one": 3.0, "many": 3.0, "big": 1.25}  # times as fast as the fastest baseline


def run(command):
    """Wall seconds, peak MB and the weights that the command printed."""
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        wall = time.perf_counter() - start
        if status:
            sys.exit(f"failed: {command[:3]}")
        out.seek(0)
        return wall, usage.ru_maxrss / 1024, sorted(float(row["weight"]) for row in csv.DictReader(out))


def speedup(job, files):
    commands = {
        "xlaic": ["xlaic", "check", *files, "--format", "csv"],
        "pandas": [sys.executable, HERE / "baseline.py", "calamine", *files],
    }
    if shutil.which("Rscript"):
        commands["R"] = ["Rscript", HERE / "baseline.R", *files]
    walls, peaks, weights = {name: [] for name in commands}, {}, {}
    for _ in range(5):
        for name, command in commands.items():
            wall, peak, weights[name] = run(command)
            walls[name].append(wall)
            peaks[name] = max(peaks.get(name, 0), peak)
    if any(abs(a - b) > 1e-9 for a, b in zip(weights["xlaic"], weights["pandas"], strict=True)):
        sys.exit(f"{job}: the weights differ")
    medians = {name: statistics.median(times) for name, times in walls.items()}
    for name, median in medians.items():
        print(f"{job:5} {name:7} {median:6.3f} s {peaks[name]:5.0f} MB")
    ours = medians.pop("xlaic")
    return min(medians.values()) / ours


if __name__ == "__main__":
    data = Path(sys.argv[1])
    small = sorted((data / "small").glob("*.xlsx"))
    jobs = {"one": small[:1], "many": small, "big": [data / "big.xlsx"]}
    ratios = {job: speedup(job, jobs[job]) for job in sys.argv[2:] or jobs}
    print(", ".join(f"{job} {ratio:.2f}x (target {TARGETS[job]}x)" for job, ratio in ratios.items()))
    sys.exit(any(ratio < TARGETS[job] for job, ratio in ratios.items()))
