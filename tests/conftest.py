import os
import tempfile

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.libreoffice", "tests.support.quick", "tests.support.xlsx_steps"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# The developer's own rules file and settings must not reach the tests, nor the tests them.
_settings = tempfile.TemporaryDirectory(prefix="xlaic-settings-")
if not os.environ.get("XLAIC_THROWAWAY_WINDOWS"):
    os.environ["XDG_CONFIG_HOME"] = os.environ["APPDATA"] = _settings.name
os.environ.pop("XLAIC_RULES", None)


def pytest_unconfigure():
    _settings.cleanup()


def pytest_sessionfinish(session):
    """CI installs every real component, so a skipped test there means that one is broken."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("XLAIC_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = 1
