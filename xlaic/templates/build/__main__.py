import argparse
from pathlib import Path

from xlaic.engine.settings import firm_rules_file, package_folder
from xlaic.files.output import atomic_output
from xlaic.templates.build import computed, draft
from xlaic.templates.capacity import TEMPLATES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m xlaic.templates.build", description="Rewrite the templates.")
    parser.add_argument("folder", nargs="?", default=package_folder("xlaic.workbook_templates"))
    parser.add_argument("--refit", action="store_true", help="first fit the samples again (needs SciPy, statsmodels)")
    options = parser.parse_args()
    if firm_rules := firm_rules_file():
        parser.error(f"the stored results must come from xlaic's own rules, so set aside {firm_rules}")
    if options.refit:
        from xlaic.templates.build import sample_fits

        Path(__file__).with_name("samples.toml").write_text(sample_fits.as_toml(sample_fits.fit_all()), "utf-8")
    for name in TEMPLATES:
        path = Path(options.folder, f"{name}.xlsx")
        with atomic_output(path, overwrite=True) as file:
            file.write(computed(draft(name)))
        print(path)


if __name__ == "__main__":
    main()
