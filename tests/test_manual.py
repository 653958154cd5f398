"""The manual's examples, links and generated pages."""

import doctest
import json
import re
import runpy
import shlex
import shutil

import pytest

from tests.importers.reading import needs_r
from tests.support.manual import assert_shown, follow
from tests.support.tables import ROOT, command, compared, grid, loud
from xlaic.audit.tracing.expressions import Allowance
from xlaic.audit.tracing.tracer import MOST_MODELS
from xlaic.audit.tracing.translation import MOST_PIECES
from xlaic.cli import COMMANDS, build_parser
from xlaic.engine.kinds import KINDS
from xlaic.files import limits
from xlaic.functions import FUNCTIONS
from xlaic.losses.requests import limits as fit_limits

GENERATOR = runpy.run_path(str(ROOT / "docs" / "generate.py"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


WITH_EXAMPLES = [page for page in PAGES if re.search(r"```(sh|python|r|text)\n|\| Formula \| Result", text_of(page))]
WITH_EXAMPLES.remove(ROOT / "docs" / "calc.md")  # tests/batch/test_calc.py builds its workbook


def needs(page):
    return [needs_r] if "```r\n" in text_of(page) else []


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", text_of(page), re.S)
    assert found
    return found


@pytest.mark.parametrize("name", GENERATOR["PAGES"])
def test_a_generated_page_is_current(name):
    assert GENERATOR["page"](name) == text_of(f"docs/{name}"), "run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", text_of(file)) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [pytest.param(page, id=page.name, marks=needs(page)) for page in WITH_EXAMPLES])
def test_the_examples_give_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert follow(text_of(page), capsys) > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_that_need_an_application_are_well_formed(page):
    """Such commands are indented or PowerShell. The tests of the hosts run them."""
    unrun = re.sub(r"```sh\n.*?```", "", text_of(page), flags=re.S)
    for line in re.findall(r"(?m)^(?: {4})?xlaic ((?:install|relink|doctor|new|calc|check|fit)\b.*)$", unrun):
        assert build_parser(COMMANDS).parse_args(shlex.split(line))


def test_the_readmes_first_command_gives_a_ranking_and_a_workbook(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "workbook_templates", "workbook_templates")
    arguments = shlex.split(re.search(r"\.venv/bin/xlaic (.*)", text_of("README.md"))[1])
    ran = command(capsys, *arguments)
    assert ran.status == 0
    assert_shown(
        "Pareto leads ... 100k xs 100k 130,286 ... Pareto ... 0.2802 ... Lognormal ... 0.1706", ran.out + ran.err
    )
    assert command(capsys, "check", "claims.xlsx", "--strict").status == 0


def test_the_tables_have_the_statuses_described():
    tables = blocks("docs/table.md", "csv") + blocks("docs/fitted-models.md", "csv")
    assert [compared(table).status for table in tables] == [
        "consistent",
        "refused",
        "waived",
        "refused",
        "unverified",
        "refused",
    ]


def test_the_python_page():
    result = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted > 5) == (0, True)


def test_the_rules_file(tmp_path, capsys):
    file = tmp_path / "firm.toml"
    file.write_text(blocks("docs/own-rules.md", "toml")[0])
    assert "too-few-claims" in command(capsys, "rules", "--rules", file).out
    findings = compared("model,AIC,n,observation / A,244,29,Notified claim", rules=[file]).findings
    assert loud(findings) == [("basis-undeclared", None), ("too-few-claims", "C2")]


def test_every_kind_and_option_is_described():
    page = text_of("docs/own-rules.md")
    kinds = {name: kind.options for name, kind in KINDS.items() if name not in ("slip", "doubt")}  # not a firm's
    assert [word for name, options in kinds.items() for word in (name, *options) if f"`{word}`" not in page] == []


def test_the_json_shown_has_the_keys_written(tmp_path, capsys):
    def keys(value):
        if isinstance(value, dict):
            return {name: keys(item) for name, item in value.items()}
        return keys(value[0]) if isinstance(value, list) and value else None

    (tmp_path / "t.csv").write_text("\n".join(map(",".join, grid("model,AIC,n / A,364,60 / B,280,48"))))
    written = json.loads(command(capsys, "check", tmp_path, "--format", "json").out)
    assert keys(json.loads(blocks("docs/commands.md", "json")[0])) == keys(written)


def test_the_limits_stated_are_those_enforced():
    of_files = [limits.MAX_UNPACKED_BYTES, limits.MAX_CELLS, limits.MAX_FORMULA_DEPTH]
    of_fits = [value for name, value in vars(fit_limits).items() if name.startswith("MOST_")]
    stated = re.findall(r"(?m)\| ([\d,]+)(?: \w+)? \|$", text_of("docs/commands.md").partition("## Limits")[2])
    assert stated == [f"{limit:,}" for limit in (*of_files, *of_fits, MOST_MODELS, MOST_PIECES, Allowance.TERMS)]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_functions_example_fits_its_signature(function):
    name, arguments = re.fullmatch(r"=(\w+)\((.*)\)", function.example).groups()
    required = sum(not parameter.optional for parameter in function.parameters)
    assert name == function.name
    assert required <= len(arguments.split(",")) <= len(function.parameters)
