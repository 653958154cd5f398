"""What the add-in's VBA reaches outside Excel: its settings, xlwings' DLL, and the COM object that the DLL returns."""

import ctypes
import uuid

from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import EMPTY, VBAArray, VBAErrorValue, VBAInt, VBAObject, method

from tests.support import windows
from xlaic.errors import XlaicError
from xlaic.functions import call
from xlaic.hosts import excel
from xlaic.hosts.excel import dll
from xlaic.hosts.excel.values import from_excel, to_excel

if windows.IS_THROWAWAY:
    import pythoncom
    from win32com.client import VARIANT


class Dll(VBAObject):
    def __init__(self, settings):
        self.settings = settings
        self.library, self.commands, self.sent = None, [], ()
        self.is_running = False

    @method
    def GetSetting(self, application, section, name, otherwise):
        assert windows.SETTINGS.endswith(rf"\{application}\{section}")
        return self.settings.get(name, otherwise)

    @method
    def LoadLibrary(self, path):
        self.library = path if self.load(path) else None
        return VBAInt(int(self.library is not None), "Long")

    @method
    def Activate(self, command, mode):
        assert self.library, "Windows would search for the DLL by its bare name"
        if mode == dll.STOP:
            self.stop()
        elif not self.is_running:
            self.commands.append(command)
            try:
                self.start(command)
            except XlaicError as error:
                return str(error)
            self.is_running = True
        return ""

    @method
    def CallUDF(self, module, name, arguments):
        self.sent = (module, name, received(arguments))
        try:
            reply = self.ask(module, name, arguments)
        except Exception as error:
            raise VBARuntimeError(-2147467259, str(error)) from error
        return to_vba(reply)

    def stop(self):
        self.is_running = False


class StandInDll(Dll):
    def __init__(self):
        super().__init__({"Interpreter": r"C:\an env\python.exe", "Libraries": r"C:\an env"})

    def load(self, path):
        return "gone" not in path

    def start(self, command):
        if "gone" in command:
            raise XlaicError("Could not create Python process.")

    def ask(self, module, name, arguments):
        return to_excel(call(name, [from_excel(argument) for argument in received(arguments)]))


class RealDll(Dll):
    """It uses the settings that installing the add-in puts in the registry."""

    def __init__(self):
        excel.install()
        super().__init__(windows.registry_values(windows.SETTINGS))
        excel.uninstall()

    def load(self, path):
        return ctypes.windll.kernel32.LoadLibraryA(path.encode("mbcs")) != 0

    def start(self, command):
        self.command = f"{command} {uuid.uuid4()}"  # the DLL remembers command lines, and each test is another Excel
        self.server = dll.activate(self.library, self.command, dll.START)

    def ask(self, module, name, arguments):
        return self.server.CallUDF(module, name, to_variant(arguments))

    def stop(self):
        if self.is_running:
            dll.activate(self.library, self.command, dll.STOP)
        super().stop()


def _items(array, convert):
    if array.dimensions == 1:
        return tuple(map(convert, array.items))
    height = array.bounds[0][1] - array.bounds[0][0] + 1
    return tuple(tuple(map(convert, array.items[row::height])) for row in range(height))


def received(value):
    """A VBA value as pywin32 gives it to Python."""
    if isinstance(value, VBAArray):
        return _items(value, received)
    if isinstance(value, VBAErrorValue):
        return (0x800A0000 | value.number) - 2**32
    if value is EMPTY:
        return None
    assert isinstance(value, int | float | str), f"{value!r} is not a plain value"
    return int(value) if isinstance(value, VBAInt) else value


def to_variant(value):
    """A VBA value as a VARIANT. pywin32 cannot send an error value, so it goes as the integer that it arrives as."""
    if isinstance(value, VBAArray):
        return VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, _items(value, to_variant))
    return VARIANT(pythoncom.VT_EMPTY, None) if value is EMPTY else received(value)


def to_vba(reply):
    if isinstance(reply, list | tuple):
        return VBAArray([(0, len(reply) - 1)], items=list(map(to_vba, reply)))
    return VBAInt(reply, "Long") if type(reply) is int else reply
