"""Lines of output from the commands."""

import os
import sys

import click


def tell(line: str, err: bool = False) -> None:
    """Print it. If its reader has seen enough, as `head` has, the work still goes on."""
    stream = sys.stderr if err else sys.stdout  # during a build, rich's, which print above its bars
    try:
        click.echo(line, stream)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
