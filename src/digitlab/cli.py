"""The `digitlab` command. Each subcommand imports only what it needs, so all start quickly."""

import sys
import time
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from digitlab import __version__
from digitlab.build.signals import Stopped, stoppable
from digitlab.cores import available_cores
from digitlab.errors import DigitlabError

PATH = click.Path(path_type=Path)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn what a user can fix, or caused, into one message."""
        try:
            with stoppable():
                return super().invoke(ctx)
        except DigitlabError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None
        except Stopped as stop:
            click.echo(f"Stopped by {stop.signal.name}. No file was left half written.", err=True)
            sys.exit(128 + stop.signal)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="digitlab %(version)s")
def main() -> None:
    """A reproducible report on linear classifiers for handwritten digits."""


def set_option(example: str) -> Callable[..., Any]:
    text = f"Override a setting, as in --set {example}. May be repeated."
    return click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help=text)


def report_option(flag: str) -> Callable[..., Any]:
    text = "The report's folder."
    return click.option(
        flag, type=PATH, default="reports", show_default=True, metavar="DIR", help=text
    )


@main.command()
@click.argument("sections", nargs=-1, metavar="[SECTION]...")
@set_option("k=7")
@report_option("--out")
@click.option("--force", is_flag=True, help="Run sections even if they are up to date.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)
@click.option("--every-digit", is_flag=True, help="Build the sections that use k for each class.")
@click.option("--open", "open_index", is_flag=True, help="Open the index in a browser.")
def build(
    sections: tuple[str, ...],
    assignments: tuple[str, ...],
    out: Path,
    force: bool,
    jobs: int | None,
    every_digit: bool,
    open_index: bool,
) -> None:
    """Build the report, or only the named sections.

    Uses notebooks/ and params/ in the current folder, or else the package's own. Only sections
    that are out of date are run.
    """
    start = time.monotonic()
    from digitlab.build import report

    cores = min(jobs or available_cores(), available_cores())
    n_run = report.build(
        sections,
        assignments,
        out,
        force=force,
        cores=cores,
        every_digit=every_digit,
        tell=click.echo,
    )
    outcome = f"Built in {time.monotonic() - start:.1f} s" if n_run else "Up to date"
    click.echo(f"{outcome}: {out / 'index.html'}")
    if open_index and not webbrowser.open((out / "index.html").resolve().as_uri()):
        click.echo("No browser was found to open it in.", err=True)


@main.command()
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", type=PATH, default="submission.csv", show_default=True, help="File to write."
)
@click.option(
    "--model",
    default="multinomial",
    show_default=True,
    metavar="NAME",
    help="least_squares, multinomial, pairwise, pooled_gaussian, pooled_binomial or network.",
)
@report_option("--reports")
@set_option("pixel_range=0..255")
def predict(
    images: Path, out: Path, model: str, reports: Path, assignments: tuple[str, ...]
) -> None:
    """Label IMAGES with a model from the last build.

    Writes ImageId,Label with ids from 1, as Kaggle expects.
    """
    from digitlab.predict import predict

    predict(images, out, model, reports, assignments, click.echo)


@main.command()
@click.argument("folder", type=PATH, metavar="DIR")
def init(folder: Path) -> None:
    """Copy the notebooks and params into DIR, overwriting nothing."""
    from digitlab.build.project import copy_starter

    written, present = copy_starter(folder)
    for path in present:
        click.echo(f"Kept your {path}")
    click.echo(f"Copied {len(written)} files. Edit them, then run `digitlab build` in {folder}")


@main.command()
@report_option("--out")
def clean(out: Path) -> None:
    """Delete the files that builds made, and no others."""
    from digitlab.build.folder import Folder

    folder = Folder(out, click.echo)
    if folder.state.is_dir():
        with folder.locked():
            folder.clean()
