from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request


def checked(folder, text, **options):
    (folder / "table.csv").write_text(text)
    ((table, verdict),) = check_file(str(folder / "table.csv"), Request(**options)).sets()
    return verdict.criterion, table.reading[1:2]


def test_each_criterion_gives_its_ranking(tmp_path):
    text = "Model,AICc,BIC\nA,100,106\nB,101,104\n"  # the weights are 1 / (1 + exp(-delta / 2))
    assert checked(tmp_path, text) == ("AICc", ['By BIC, the weights are "B" 0.7311, "A" 0.2689.'])
    assert checked(tmp_path, text, criterion="BIC") == ("BIC", ['By AICc, the weights are "A" 0.6225, "B" 0.3775.'])


def test_a_refused_set_has_no_second_ranking(tmp_path):
    assert checked(tmp_path, "Model,n,AICc,BIC\nA,40,100,106\nB,25,101,104\n") == ("AICc", [])
