from tests.support.tables import command
from xlaic.engine.rules import load_rules


def test_the_list_has_every_rule(capsys):
    assert [line.split()[0] for line in command(capsys, "rules").out.splitlines()] == list(load_rules().rules)


def test_every_rule_can_be_explained(capsys):
    for name in load_rules().rules:
        ran = command(capsys, "rules", name)
        assert (ran.status, ran.out.split(":")[0]) == (0, name)
        assert "Failing" in ran.out


def test_an_unknown_name_is_an_error(capsys):
    ran = command(capsys, "rules", "unit-difers")
    assert ran.status == 2
    assert "Did you mean unit-differs" in ran.err
