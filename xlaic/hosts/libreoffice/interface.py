"""How the catalogue's functions are declared to Calc, which decides by a parameter's type what it hands over."""

from enum import Enum

from xlaic.functions.definition import Parameter

# Calc saves this name in users' workbooks, so it can never change.
SERVICE = "org.xlaic.Functions"
INTERFACE = "org.xlaic.XFunctions"


class Passing(Enum):
    """The IDL type of a parameter."""

    # The one type that lets error cells through, shows booleans and does not copy a whole column. It takes no array.
    REFERENCE = "com::sun::star::table::XCellRange"
    # Only as text does a blank cell differ from 0. A number arrives with 15 significant digits.
    TEXT = "string"
    TEXTS = "sequence< sequence< string > >"
    # The one type that may be omitted.
    ANY = "any"


def passing(parameter: Parameter) -> Passing:
    if parameter.optional:
        return Passing.ANY
    if parameter.kind in ("table", "records", "inputs"):
        return Passing.REFERENCE
    return {"value": Passing.TEXT, "values": Passing.TEXTS, "range": Passing.ANY}[parameter.shape]
