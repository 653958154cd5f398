"""The Windows registry. Import this module only on Windows."""

from contextlib import suppress
from importlib import import_module

from xlaic.hosts.excel.launch import APPLICATION, SECTION

winreg = import_module("winreg")  # by name, since its types are declared only when checking on Windows

# Where VBA's GetSetting looks, under HKEY_CURRENT_USER.
APPLICATION_KEY = rf"Software\VB and VBA Program Settings\{APPLICATION}"
SETTINGS_KEY = rf"{APPLICATION_KEY}\{SECTION}"


def read(key: str, name: str, *, machine: bool = False) -> object:
    """A value under HKEY_CURRENT_USER, or with `machine` under HKEY_LOCAL_MACHINE; None if there is none."""
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE if machine else winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except OSError:
        return None


def setting(name: str) -> str:
    return str(read(SETTINGS_KEY, name) or "")


def save_settings(settings: dict[str, str]) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, SETTINGS_KEY) as opened:
        for name, value in settings.items():
            winreg.SetValueEx(opened, name, 0, winreg.REG_SZ, value)


def delete_settings() -> None:
    for key in (SETTINGS_KEY, APPLICATION_KEY):
        with suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)
