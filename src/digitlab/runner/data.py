"""Reads each data set once, before any kernel needs it, so that bad data is refused at once."""

from collections.abc import Callable, Iterable

from digitlab.data.images import Images
from digitlab.data.loading import load_images
from digitlab.errors import DigitlabError, FitError
from digitlab.runner.given import COMMAND_LINE
from digitlab.runner.params import blamed
from digitlab.runner.plan import Job
from digitlab.runner.workspace import Workspace
from digitlab.settings import READING, Settings


def read(job: Job, workspace: Workspace) -> Images:
    """It leaves a decoded copy for the kernels."""
    settings = job.choice.settings
    with blamed(job.choice.given):
        reading = settings.model_dump(include={"deskew", *READING})
        return load_images(settings.dataset, cache=workspace.data, **reading)


def prepare(
    jobs: Iterable[Job], workspace: Workspace, tell: Callable[[str], None]
) -> dict[str, str]:
    """Returns the checksum of each job's images, by its key."""
    loaded: dict[str, Images] = {}
    checksums = {}
    for job in (job for job in jobs if job.data_digest):
        key = job.choice.settings.model_dump_json(include={"dataset", "deskew", *READING})
        if key not in loaded:
            images = loaded[key] = read(job, workspace)
            if list(map(str, loaded.values())).count(str(images)) == 1:  # not again for deskewing
                tell(f"Read {images.reading.name}: {images}")
        checksums[job.key] = loaded[key].reading.checksum
        # Data with no class 3 still get the sections that need no k. Any other k is a slip.
        k, given = job.choice.settings.k, job.choice.given.get("k")
        try:
            label = loaded[key].label(k)
        except FitError as error:
            is_chosen = given and (k != Settings().k or given.origin == COMMAND_LINE)
            if job.section.built_in and given and is_chosen:
                raise DigitlabError(f"{given.origin}: {error}") from None
        else:
            if isinstance(k, str) and k.isdecimal() and "k" in job.choice.injected:
                job.choice.injected["k"] = label  # only the data can say whether 08 is 8
    return checksums
