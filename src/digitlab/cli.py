"""The `digitlab` command. Each subcommand imports only what it needs, so all start quickly."""

import atexit
import gc
import io
import sys
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digitlab.cores import available_cores, confine
from digitlab.errors import DigitlabError, explained
from digitlab.runner.signals import Stopped, stoppable
from digitlab.terminal import tell
from digitlab.version import __version__

if TYPE_CHECKING:
    from digitlab.runner.build import Builder

PATH = click.Path(path_type=Path)
LIKE_DIFF = "compare", "verify"  # whose status 1 means that results differ, so an error is 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn what a user can fix, or caused, into one message."""
        try:
            with stoppable(), explained():
                return super().invoke(ctx)
        except DigitlabError as error:
            tell(f"Error: {error}", err=True)
            sys.exit(2 if ctx.invoked_subcommand in LIKE_DIFF else 1)
        except Stopped as stop:
            tell(f"Stopped by {stop.signal.name}. No file was left half written.", err=True)
            sys.exit(128 + stop.signal)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="digitlab %(version)s")
def main() -> None:
    """A reproducible report on linear classifiers for handwritten digits."""
    atexit.register(gc.freeze)  # or Python would end by collecting every library's objects
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # its encoding may lack ×, or a class's name
            stream.reconfigure(errors="replace")


def set_option(example: str) -> Callable[..., Any]:
    text = f"Override a setting, as in --set {example}. May be repeated."
    return click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help=text)


def report_option(flag: str) -> Callable[..., Any]:
    text = "The report's folder."
    return click.option(
        flag, type=PATH, default="reports", show_default=True, metavar="DIR", help=text
    )


sections_argument = click.argument("sections", nargs=-1, metavar="[SECTION]...")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)


def take_cores(jobs: int | None) -> int:
    """Get ready to build on so many cores."""
    # JupyterLab installs this. jsonschema would take most of a second to import it, for nothing.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    confine(cores := min(jobs or available_cores(), available_cores()))
    return cores


def builder_for(out: Path, jobs: int | None) -> closing[Builder]:
    from digitlab.runner.build import Builder

    return closing(Builder(out, take_cores(jobs), tell))


def open_in_browser(address: str) -> None:
    if not webbrowser.open(address):
        tell("No browser was found to open it in.", err=True)


@main.command()
@sections_argument
@set_option("k=7")
@report_option("--out")
@click.option("--force", is_flag=True, help="Run sections even if they are up to date.")
@jobs_option
@click.option("--every-digit", is_flag=True, help="Build the sections that use k for each class.")
@click.option("--no-params", is_flag=True, help="Ignore the files in params/.")
@click.option("--open", "open_index", is_flag=True, help="Open the index in a browser.")
def build(
    sections: tuple[str, ...],
    assignments: tuple[str, ...],
    out: Path,
    force: bool,
    jobs: int | None,
    every_digit: bool,
    no_params: bool,
    open_index: bool,
) -> None:
    """Build the report, or only the named sections.

    Uses notebooks/ and params/ in the current folder, or else the package's own. Only sections
    that are out of date are run.
    """
    start = time.monotonic()
    with builder_for(out, jobs) as builder:
        n_built = builder.build(sections, assignments, force, every_digit, not no_params)
    outcome = f"Built in {time.monotonic() - start:.1f} s" if n_built else "Up to date"
    tell(f"{outcome}: {out / 'index.html'}")
    if open_index:
        open_in_browser((out / "index.html").resolve().as_uri())


@main.command()
@sections_argument
@set_option("split=official")
@report_option("--out")
@jobs_option
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8000, or any free port]"
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
def watch(
    sections: tuple[str, ...],
    assignments: tuple[str, ...],
    out: Path,
    jobs: int | None,
    port: int | None,
    no_open: bool,
) -> None:
    """Show the report, and rebuild it whenever something in the project is saved."""
    from digitlab.runner.watch import watch

    with builder_for(out, jobs) as builder, suppress(Stopped, KeyboardInterrupt):
        watch(
            builder, sections, assignments, port, (lambda _: None) if no_open else open_in_browser
        )


@main.command()
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", type=PATH, default="submission.csv", show_default=True, help="File to write."
)
@click.option(
    "--model",
    metavar="NAME|FILE.npz",
    help="strokes, least_squares, multinomial, pairwise, pooled_gaussian, pooled_binomial, "
    "network or selected; or a saved model's file.  [default: the most accurate]",
)
@click.option("--probabilities", is_flag=True, help="Add a column P(label) for each class.")
@click.option(
    "--show", type=PATH, metavar="DIR", help="Draw each picture's boxes and answers, into DIR."
)
@report_option("--reports")
@set_option("pixel_range=0..255")
def predict(
    images: Path,
    out: Path,
    model: str | None,
    probabilities: bool,
    show: Path | None,
    reports: Path,
    assignments: tuple[str, ...],
) -> None:
    """Label IMAGES with a model from the last build, or from a file.

    Writes ImageId,Label with ids from 1, as Kaggle expects. Picture files, which may be whole
    sheets, get a row for each character, with its file and place. One that is unlike the training
    images prints as ?, and has no Label.
    """
    gc.disable()  # collecting while the libraries are imported would take a fifth of their time
    from digitlab.predict.command import predict

    gc.freeze()
    gc.enable()
    predict(images, out, model, reports, assignments, probabilities, tell, show)


@main.command()
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--out", type=PATH, metavar="PAGE.html", help="Also write the comparison as a page.")
def compare(a: Path, b: Path, out: Path | None) -> None:
    """Say what differs between the reports in the folders A and B.

    The exit status is 0 if their results agree, 1 if they differ, and 2 after an error.
    """
    from digitlab.site import comparison
    from digitlab.site.comparison_page import write_page
    from digitlab.site.stored import Report

    found = comparison.compare(Report.read(a), Report.read(b))
    with comparison.damage_reported(found.a, found.b):
        text = comparison.as_text(found)
        if out:
            write_page(found, out)
    tell(text + (f"\nThe page is {out}" if out else ""))
    sys.exit(0 if found.agree else 1)


@main.command()
@click.argument("report", type=PATH, default="reports")
@set_option("dataset=my-copy.csv")
@jobs_option
def verify(report: Path, assignments: tuple[str, ...], jobs: int | None) -> None:
    """Build REPORT (default: reports) again from the settings that it records, and compare.

    It runs this project's notebooks, in a temporary folder, and changes nothing. The exit status
    is 0 if the results agree, 1 if they differ, and 2 after an error.
    """
    from digitlab.runner.verify import verify
    from digitlab.site.comparison import as_text, damage_reported

    found = verify(report, assignments, take_cores(jobs), tell)
    with damage_reported(found.a, found.b):
        tell(as_text(found))
    sys.exit(0 if found.agree else 1)


@main.command()
@click.argument("folder", type=PATH, metavar="DIR")
def init(folder: Path) -> None:
    """Copy the notebooks and params into DIR, overwriting nothing."""
    from digitlab.runner.project import copy_starter

    written, present = copy_starter(folder)
    for path in present:
        tell(f"Kept your {path}")
    tell(f"Copied {len(written)} files. Edit them, then run `digitlab build` in {folder}")


@main.command()
@report_option("--out")
def clean(out: Path) -> None:
    """Delete the files that builds made, and no others."""
    from digitlab.runner.folder import Folder
    from digitlab.runner.workspace import Workspace

    folder = Folder(out, tell)
    if folder.state.is_dir():
        with folder.locked():
            folder.clean()
            Workspace(out).remove()
