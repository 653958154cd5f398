"""Stand-ins for Windows itself: pywin32, the ctypes loaders and the registry. xlwings and xlaic run unchanged on them.

`excel.WindowsUser` has a virtual environment run `pretend()` as Python starts. COM messages travel as pickles on the
standard streams.
"""

import contextlib
import ctypes
import datetime
import importlib
import json
import locale
import os
import pickle
import sys
import traceback
import types
from pathlib import Path
from unittest.mock import MagicMock

PYWIN32 = (
    "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com win32com.client "
    "win32com.server win32com.server.dispatcher win32com.server.policy win32com.server.util"
)
# These choose their platform as they are imported.
STANDARD_LIBRARY = "asyncio concurrent.futures.thread mimetypes platform shutil subprocess tempfile uuid zipfile"


class Registry:
    """winreg, over a JSON file of {"hive\\key": {"name": value}}. As in Windows, keys ignore case."""

    HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, REG_SZ = "HKCU", "HKLM", 1

    def __init__(self, path):
        self.path = Path(path)

    def load(self):
        return json.loads(self.path.read_text())

    def OpenKey(self, hive, key):
        if (name := f"{hive}\\{key}".lower()) not in self.load():
            raise FileNotFoundError(2, "The system cannot find the file specified")
        return contextlib.nullcontext(name)

    def CreateKey(self, hive, key):
        keys, parts = self.load(), f"{hive}\\{key}".lower().split("\\")
        for depth in range(1, len(parts) + 1):
            keys.setdefault("\\".join(parts[:depth]), {})
        self.path.write_text(json.dumps(keys))
        return self.OpenKey(hive, key)

    def DeleteKey(self, hive, key):
        with self.OpenKey(hive, key) as name:
            keys = self.load()
            if any(other.startswith(name + "\\") for other in keys):
                raise PermissionError(13, "Access is denied")
            del keys[name]
            self.path.write_text(json.dumps(keys))

    def QueryValueEx(self, opened, name):
        if name not in (values := self.load()[opened]):
            raise FileNotFoundError(2, "The system cannot find the file specified")
        return values[name], self.REG_SZ

    def QueryValue(self, hive, key):
        with self.OpenKey(hive, key) as opened:
            return self.QueryValueEx(opened, "")[0]

    def SetValueEx(self, opened, name, _reserved, _kind, value):
        keys = self.load()
        keys[opened][name] = value
        self.path.write_text(json.dumps(keys))


def pretend():
    for name in STANDARD_LIBRARY.split():
        importlib.import_module(name)
    sys.modules["asyncio"].new_event_loop = sys.modules["asyncio"].SelectorEventLoop
    sys.modules["platform"].uname()
    importlib.import_module("sysconfig").get_config_vars()
    for name in PYWIN32.split():
        sys.modules[name] = module = MagicMock(name=name, __file__=name, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
    client, pywintypes = sys.modules["win32com.client"], sys.modules["pywintypes"]
    client.CDispatch, client.DispatchBaseClass = type("CDispatch", (), {}), type("DispatchBaseClass", (), {})
    pywintypes.TimeType, pywintypes.IID = datetime.datetime, str
    pywintypes.com_error = type("com_error", (Exception,), {})
    ctypes.oledll, ctypes.windll, ctypes.PyDLL = MagicMock(), MagicMock(), MagicMock()
    _serve_on_standard_streams()
    sys.modules["winreg"] = Registry(os.environ["STAND_IN_REGISTRY"])
    locale.getencoding = lambda: "cp1252"
    sys.platform = "win32"


def _serve_on_standard_streams():
    """COM's part in `xlwings.serve`: make the object of the registered class, and pass it each message."""
    pythoncom, server = sys.modules["pythoncom"], sys.modules["win32com.server"]
    events, state = sys.modules["win32event"], types.SimpleNamespace()

    def unwrap(_):
        raise ValueError("The object is not a PyIDispatch")

    def reply(*message):
        pickle.dump(message, sys.__stdout__.buffer)
        sys.__stdout__.flush()

    def register(clsid, *_):
        sys.stdout = sys.stderr
        state.target = server.policy.DefaultPolicy()._CreateInstance_(clsid, None)
        reply(clsid, sys.path, os.getcwd(), [name for name, module in sys.modules.items() if module])

    def pump():
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return True
        assert method in state.target._public_methods_
        try:
            reply(True, getattr(state.target, method)(*arguments))
        except Exception:
            reply(False, traceback.format_exc())
        return False

    server.util.wrap, server.util.unwrap = lambda target, *_: target, unwrap
    server.policy.DefaultPolicy = type("DefaultPolicy", (), {})
    pythoncom.CoRegisterClassObject, pythoncom.PumpWaitingMessages = register, pump
    events.WAIT_OBJECT_0, events.MsgWaitForMultipleObjects = 0, lambda *_: 0
