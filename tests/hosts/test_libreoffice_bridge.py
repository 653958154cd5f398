"""The way from the add-in to the Python that fits, without LibreOffice."""

import math
import os
import sys
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlaic.functions import call
from xlaic.hosts.libreoffice import bridge as module
from xlaic.hosts.libreoffice import installation
from xlaic.hosts.libreoffice.bridge import Bridge, NoAnswer, python_record
from xlaic.hosts.libreoffice.messages import pack, unpack
from xlaic.reading.cells import VALUE_ERROR, CellError, Logical

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins for Python are shell scripts")

CURVE = (("model", "AIC", "p1"), ("Exponential", 100.0, 1000.0))
SURVIVAL = ("AICSURVIVAL", [1000.0, CURVE])
ANSWER = pytest.approx(math.exp(-1))
CELLS = st.one_of(
    st.none(), st.floats(allow_nan=False), st.text(), st.sampled_from(Logical), st.builds(CellError, st.text())
)
BLOCKS = st.lists(st.tuples(CELLS, CELLS), min_size=1).map(tuple)


@pytest.fixture
def bridge(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    python_record().parent.mkdir()
    python_record().write_text(sys.executable)
    with closing(Bridge()) as opened:
        yield opened


def record_script(folder, commands):
    script = folder / "python"
    script.write_text(f"#!/bin/sh\n{commands}\n")
    script.chmod(0o755)
    python_record().write_text(str(script))


@given(st.lists(CELLS | BLOCKS))
def test_cells_keep_their_types(values):
    line = pack(*values)
    assert line.count(b"\n") == 1
    assert repr(unpack(line)) == repr(values)


def test_one_python_answers_every_call_and_is_started_again_if_it_dies(bridge):
    assert bridge.call(*SURVIVAL) == ANSWER
    first = bridge._process
    claims = ((100.0,), (Logical.TRUE,))
    assert bridge.call("AICFIT", [claims]) == VALUE_ERROR
    assert bridge.call("AICFITCHECK", [claims]) == call("AICFITCHECK", [claims])
    assert bridge._process is first
    first.kill()
    first.wait()
    assert bridge.call(*SURVIVAL) == ANSWER


def test_python_ends_when_its_input_closes(bridge):
    bridge.call(*SURVIVAL)
    bridge._process.stdin.close()
    assert bridge._process.wait(30) == 0


@pytest.mark.parametrize("form", ['"{}"\r\n', "\ufeff{}", " {}\n\n"])
def test_a_record_as_people_write_it(bridge, form):
    python_record().write_text(form.format(sys.executable), "utf-8")
    assert bridge.call(*SURVIVAL) == ANSWER


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "none is recorded"),
        (b"", "full path"),
        (b"python3", "full path"),
        (sys.executable.encode("utf-16"), "UTF-8"),
        (b"/removed/bin/python", "cannot be started"),
    ],
)
def test_a_missing_python_is_named_and_can_be_mended_at_once(bridge, content, cause):
    python_record().unlink()
    if content is not None:
        python_record().write_bytes(content)
    with pytest.raises(NoAnswer, match=f"{cause}.*xlaic install libreoffice"):
        bridge.call(*SURVIVAL)
    python_record().write_text(sys.executable)
    assert bridge.call(*SURVIVAL) == ANSWER
    assert bridge.failure is None


def test_a_python_without_scipy_is_named(bridge, tmp_path):
    start = "import sys; sys.modules['scipy'] = None; from xlaic.hosts.libreoffice.server import *; serve(edition())"
    record_script(tmp_path, f'exec {sys.executable} -P -c "{start}"')
    with pytest.raises(NoAnswer, match=r"ModuleNotFoundError.*scipy"):
        bridge.call(*SURVIVAL)


def test_a_python_without_xlaic_is_named_even_if_it_ends_before_a_long_request(bridge, tmp_path):
    record_script(tmp_path, f'exec {sys.executable} -S "$@"')
    with pytest.raises(NoAnswer, match="No module named 'xlaic'"):
        bridge.call("AICFIT", [((1234.5,),) * 100_000])


def test_another_version_is_refused(bridge, monkeypatch):
    monkeypatch.setattr(module, "edition", lambda: "0.0.9")
    with pytest.raises(NoAnswer, match=r"the add-in is 0\.0\.9"):
        bridge.call(*SURVIVAL)


@pytest.mark.parametrize("rows", [1, 100_000])
def test_a_silent_python_is_ended_and_not_waited_for_again_at_once(bridge, tmp_path, monkeypatch, rows):
    monkeypatch.setattr(module, "SECONDS_ALLOWED", 0.3)
    record_script(tmp_path, f"echo $$ >> {tmp_path}/started; exec sleep 600")
    for _ in range(3):
        with pytest.raises(NoAnswer, match=r"no answer in 0\.3 seconds"):
            bridge.call("AICFIT", [((1234.5,),) * rows])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "started").read_text()), 0)
    monkeypatch.setattr(module, "SECONDS_ALLOWED", 120)
    monkeypatch.setattr(bridge, "_retry_at", time.monotonic())
    python_record().write_text(sys.executable)
    assert bridge.call(*SURVIVAL) == ANSWER


def test_libreoffices_environment_and_folder_do_not_reach_python(bridge, tmp_path, monkeypatch):
    for name in ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "json.py").write_text("raise SystemExit('the wrong json')")
    record_script(tmp_path, f'env > seen; printf "a warning"; exec {sys.executable} "$@"')
    assert bridge.call(*SURVIVAL) == ANSWER
    assert not {"PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH"} & set(
        (tmp_path / "seen").read_text().replace("=", " ").split()
    )


def test_the_firms_rules_are_the_add_ins(bridge, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XLAIC_RULES", "firm.toml")
    (tmp_path / "firm.toml").write_text('[tighten.basis-undeclared]\nseverity = "error"\n')
    assert bridge.call("AICCURVECHECK", [CURVE]).startswith("REFUSED basis-undeclared")


def test_doctor_places_a_call(bridge, tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "find_unopkg", lambda: None)
    assert installation.diagnose()[-1].state == "ok"
    record_script(tmp_path, "echo a broken library >&2; exit 1")
    found = installation.diagnose()[-1]
    assert found.state == "problem" and "a broken library" in found.detail and str(python_record()) in found.fix
