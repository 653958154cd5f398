"""Seeded random calls of every ordinary function, over data as untidy as a real sheet's."""

import math
import re

from xlaic.formulas.functions import ORDINARY
from xlaic.reading.cells import CellError, Logical

ROWS = 12
WORDS = ["Gamma", "gamma", "Weibull", "Log normal", " two  words ", "a*b", "Poisson", "x", "Zero inflated", "Müller"]
WORDS += ["no\u00a0break\u00a0", "tab\t\tbed "]
# Each column of the data, as what makes one of its cells.
COLUMNS = {
    "A": lambda r, i: round(r.lognormvariate(0.5, 0.8), 3) + 0.01,  # amounts
    "B": lambda r, i: r.randint(0, 9),  # counts
    "C": lambda r, i: round(r.uniform(0.01, 0.99), 4),  # shares
    "D": lambda r, i: r.gauss(0, 40),  # of either sign
    "E": lambda r, i: r.choice(WORDS),
    "F": lambda r, i: r.choice([None, None, '=""', "x", "Gamma", 0, 1, 2, 2.5, -3, 7]),  # untidy
    "G": lambda r, i: r.choice([None, "7", "x", True, False, 1, 2, "=1/0", "=NA()", 0.5, '=""']),  # worse
    "H": lambda r, i: 10 * (i // 2 * 2) + 5,  # ascending, with ties
    "I": lambda r, i: r.randint(1, 6),
    "J": lambda r, i: r.randint(36_000, 46_000),  # dates
    "K": lambda r, i: r.random() < 0.5,
    "L": lambda r, i: 100 - 7 * i,  # descending
}
CRITERIA = [
    '">2"',
    '"<=2.5"',
    "2",
    '"2"',
    '"<>2"',
    '"gamma"',
    '"<>x"',
    '"g*"',
    '"?"',
    '""',
    '"<>"',
    '"="',
    '"a~*b"',
    '"*"',
]
FORMATS = ["0", "0.00", "#,##0", "#,##0.00", "0.0%", "0%", "0.00E+00", "000", "$#,##0.0", "0.0##", '0.0"" pts""']
# The arguments of each function. A capital is a cell of that column, or in an array formula all of it;
# a small letter is the whole column; ? is any cell; * is any column; @ is a criterion and ~ a number format.
SHAPES = {
    "+ - * / &": ["?,D", "A,?", "F,F", "B,I"],
    "= <> < <= > >=": ["?,?", "F,F", "E,E", "B,I"],
    "^ POWER": ["A,C", "D,I", "B,B", "?,I"],
    "unary- unary% N T ISBLANK ISTEXT ISNONTEXT ISLOGICAL ISERROR ISERR ISNA ISNUMBER VALUE": ["?", "F", "G"],
    "NOT": ["K", "B"],
    "TRUE FALSE NA PI": [""],
    "ABS SQRT EXP LN LOG10 SIGN SIN COS TAN ATAN SINH COSH TANH INT GAMMALN GAMMALN.PRECISE GAMMA": ["A", "D", "F"],
    "ERF ERFC": ["A", "-A"],
    "FACT ISEVEN ISODD": ["B", "A", "D"],
    "LOG": ["A", "A,I"],
    "COMBIN": ["H,B", "B,I"],
    "MOD": ["D,I", "B,-I", "H,B"],
    "PV FV PMT": ["C/9,I,D", "C/9,H,D,D,1", "0,I,D"],
    "NPV": ["C,d", "C,f,I"],
    "ROUND ROUNDUP ROUNDDOWN": ["D,I", "A,2", "D,-1", "H/10,0", "H/1000,2", "C,3"],
    "FLOOR CEILING": ["A,0.25", "H,I", "B/10,0.1", "D,I"],
    "TRUNC": ["D", "A,2"],
    "DATE": ["2000+B,I*3,H", "2020,B,B"],
    "YEAR MONTH DAY": ["J", "J+C"],
    "EDATE EOMONTH": ["J,B", "J,-H"],
    "NORM.DIST NORMDIST": ["D,A,H,K", "A,1,C+1,FALSE", "A,0,B,K"],
    "NORM.S.DIST": ["D/5,K", "-A,K"],
    "NORMSDIST": ["D/9"],
    "NORM.INV NORMINV LOGNORM.INV LOGINV GAMMA.INV GAMMAINV BETA.INV BETAINV": ["C,A,A", "C,I,I"],
    "NORM.S.INV NORMSINV": ["C", "C^9", "F"],
    "LOGNORM.DIST": ["A,C,A,K", "H,1,2,K"],
    "LOGNORMDIST BETADIST": ["C,A,A"],
    "GAMMA.DIST GAMMADIST WEIBULL.DIST WEIBULL": ["A,C*3,A,K", "H,C,L,K", "B,I,2,K", "A+1,B,C*2,K"],
    "GAMMA.DIST": ["H,L,C,K"],
    "EXPON.DIST EXPONDIST": ["A,A,K", "B,C,K"],
    "BETA.DIST": ["C,A,A,K", "C,H,I,K", "B,I,I,K,-1,10"],
    "CHISQ.DIST T.DIST": ["A,I,K", "H,L,K", "B,I,K"],
    "CHISQ.DIST.RT CHIDIST T.DIST.RT T.DIST.2T": ["A,I", "H,I", "B,L"],
    "CHISQ.INV CHISQ.INV.RT CHIINV T.INV T.INV.2T TINV": ["C,I", "C,L"],
    "F.DIST": ["A,I,L,K", "B,I,I,K"],
    "F.DIST.RT FDIST": ["A,I,L", "H,I,L"],
    "F.INV F.INV.RT FINV": ["C,I,L"],
    "POISSON.DIST POISSON": ["B,A,K", "H,L,K", "A,A,K"],
    "BINOM.DIST BINOMDIST": ["B,L,C,K", "B,I,C,K"],
    "NEGBINOM.DIST": ["B,I,C,K", "H,A+1,C,K"],
    "NEGBINOMDIST": ["B,I,C"],
    "SUM SUMSQ AVERAGE MIN MAX PRODUCT MEDIAN DEVSQ COUNT COUNTA": ["*", "f", "a,d,3", "?,I", "a*b", "IF(b>3,a)"],
    "SKEW KURT STDEV STDEV.S STDEV.P STDEVP VAR VAR.S VAR.P VARP": ["a", "f", "a,c,3", "j", "e"],
    "GEOMEAN": ["a", "a,c,3", "f"],
    "FORECAST": ["A,a,d", "B,f,d"],
    "COUNTBLANK": ["*", "f", "F:F"],
    "SUMPRODUCT": ["a,*", "--(*=?)", "(b>3)*a", "--ISNUMBER(*)", "LN(a),b,c", "LEN(e)", "--(F:F=0)", "F:F,A:A"],
    "SLOPE INTERCEPT CORREL RSQ COVARIANCE.S COVARIANCE.P SUMXMY2": ["a,d", "f,d", "d,j"],
    "SMALL LARGE": ["*,I", "f,B"],
    "RANK RANK.EQ RANK.AVG": ["B,b", "B,b,1", "D,d,0", "I,f"],
    "PERCENTILE PERCENTILE.INC": ["*,C", "b,1"],
    "QUARTILE QUARTILE.INC": ["a,I-1"],
    "AND OR XOR": ["*", "K,B", "K,?", "a>1"],
    "SUBTOTAL": ["B+2,a", "100+I,f"],
    "COUNTIF SUMIF": ["*,@", "f,@", "e,@", "b,B", 'a,">="&A', "F:F,@", "k,TRUE"],
    "SUMIF AVERAGEIF": ["f,@,a", "e,E,f"],
    "COUNTIFS": ['b,">2",f,@', "e,@,f,@"],  # LibreOffice 7.4 overlooks empty cells at the ends of the first range
    "SUMIFS AVERAGEIFS MINIFS MAXIFS": ["d,f,@", 'a,e,@,b,"<7"'],
    "ROWS COLUMNS ROW COLUMN": ["*", "?", "A1:D3"],
    ":": ["A,INDEX(c,I)"],
    "INDEX": ["*,B+1", "A1:L12,I,I", "A3:L3,I", "{1,2,3;4,5,6},2,I", "a,H"],
    "OFFSET": ["A1,B,I", "A1,I,0,1,1"],
    "TRANSPOSE": ["a", "A1:C4"],
    "MATCH": ["?,*,0", "E,e,0", "L,h", "H,h,1", "H,l,-1", '"w*",e,0', "F,f,0", "9E+307,f", "I,B:B,0", "1,(b>3)*1,0"],
    "VLOOKUP": ["L,H1:J12,3", "E,E1:H12,4,FALSE", "B,B1:F12,I,0"],
    "HLOOKUP": ["B1,A1:D12,I,FALSE", "I,{1,3,5;10,30,50},2"],
    "LOOKUP": ["L,h,e", "L,H1:J12", "2,1/(b>3),a"],
    "TRIM UPPER LOWER LEN LEFT RIGHT": ["E", "?"],
    "LEFT RIGHT REPT": ["E,B", "A,I", "E,-1"],
    "MID": ["E,I,B"],
    "EXACT": ["E,E"],
    "CONCATENATE": ["E,A,F", 'D," ",B'],
    "CONCAT": ["e", "f,B"],
    "TEXTJOIN": ['", ",K,f', '"-",TRUE,e,B'],
    "SUBSTITUTE": ['E,"a","xy"', 'E,"m","",I', 'E,"","x"'],
    "CHAR": ["L+20"],
    "FIND SEARCH": ['"a",E', '"M",E,I', '"a*a",E', '"?a",E'],
    "TEXT": ["D,~", "D*1E5,~", "C^9,~", "H/1000,~", "F,~", 'J,"yyyy-mm-dd"', 'J,"d/m/yy"'],
    "IF": ["?,?,?", "K,D", "B>3,E,F", "K,,I"],
    "IFERROR IFNA": ["G,I", "1/B,E", "F,1"],
    "CHOOSE": ["I,A,E,F,D", "C+1,A,B"],
    "IFS": ["B>6,A,K,E"],
    "SWITCH": ["I,1,E,2,A,D", 'E,"gamma",1,"x",2'],
    "FIXED": ["D", "D*1E5,0", "C^9,I", "D*1E5,-2", "D*1E4,1,K"],
}


def data_rows(generator):
    return [[make(generator, row) for make in COLUMNS.values()] for row in range(ROWS)]


def shapes():
    return [(name, shape) for names, listed in SHAPES.items() for name in names.split() for shape in listed]


def write_call(name, shape, generator, over_ranges=False):
    """A formula without its equals sign. Over ranges, its result is a column of ROWS cells."""

    def fill(match):
        mark = match[0]
        if mark in "@~":
            return generator.choice(CRITERIA) if mark == "@" else f'"{generator.choice(FORMATS)}"'
        if len(mark) > 1:
            return mark
        column = generator.choice(list(COLUMNS)) if mark in "?*" else mark.upper()
        if mark.islower() or mark == "*" or over_ranges:
            return f"${column}$1:${column}${ROWS}"
        return f"{column}{generator.randint(1, ROWS)}"

    tokens = r'"[^"]*"|[A-Z]:[A-Z]|\w{2,}|[A-La-l?@~]|(?:^|(?<=[,(]))\*'
    arguments = re.sub(tokens, fill, shape)
    if name.startswith("unary"):
        return f"-{arguments}" if name == "unary-" else f"{arguments}%"
    if name == ":":
        return f"SUM({arguments.replace(',', ':', 1)})"
    return f"{name}({arguments})" if name[0].isalpha() else arguments.replace(",", name)


def works_cell_by_cell(name):
    return name not in ("ROW", "COLUMN") and (name not in ORDINARY or ORDINARY[name].required.strip("ra") != "")


def same(ours, theirs):
    """To 1e-9. LibreOffice has error codes of its own, and no logical values apart from 1 and 0."""
    if isinstance(ours, CellError) and isinstance(theirs, CellError):
        return ours == theirs or "#N/A" not in (ours.code, theirs.code)
    ours, theirs = (float(cell.value) if isinstance(cell, Logical) else cell for cell in (ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=0 if ours and theirs else 1e-300)
    return ours == theirs or (theirs is None and ours in ("", 0.0)) or (ours, theirs) == (0.0, "")
