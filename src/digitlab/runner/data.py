"""Reads each data set once, before any kernel needs it, so that bad data is refused at once."""

from collections.abc import Callable, Iterable

from digitlab.data.images import Images
from digitlab.data.loading import load_images
from digitlab.runner.params import blamed
from digitlab.runner.plan import Job
from digitlab.runner.workspace import Workspace
from digitlab.settings import READING


def read(job: Job, workspace: Workspace) -> Images:
    """It leaves a decoded copy for the kernels."""
    settings = job.choice.settings
    with blamed(job.choice.given):
        reading = settings.model_dump(include={"deskew", *READING})
        return load_images(settings.dataset, cache=workspace.data, **reading)


def prepare(jobs: Iterable[Job], workspace: Workspace, tell: Callable[[str], None]) -> None:
    loaded: dict[str, Images] = {}
    for job in (job for job in jobs if job.data_digest):
        key = job.choice.settings.model_dump_json(include={"dataset", "deskew", *READING})
        if key not in loaded:
            images = loaded[key] = read(job, workspace)
            tell(f"Read {images.reading.name}: {images}")
        if job.section.built_in and "k" in job.choice.values:
            with blamed(job.choice.given):
                loaded[key].label(job.choice.settings.k)
