"""The files that a data set is read from, so that a build can tell when they have changed."""

from pathlib import Path

from digitlab.checksums import digest, file_digest
from digitlab.data.locate import Located, locate_dataset, path_of
from digitlab.data.names import is_picture
from digitlab.settings import PATHS, Settings


def files_of(settings: Settings) -> list[Path]:
    located, pictures = locate_dataset(settings.dataset), list[Path]()
    if located.is_list:  # only the table can say which pictures it names
        from digitlab.data.decode import decode
        from digitlab.data.interpret.lists import listed_pictures

        _, pictures = listed_pictures(decode(located, settings))
    given = {key: getattr(settings, key) for key in PATHS if key != "dataset"}
    return [*located.files, *pictures, *(path_of(path, key) for key, path in given.items() if path)]


def data_digest(settings: Settings) -> str:
    """Of the files' bytes; but of pictures, which may be many gigabytes, their sizes and dates."""

    def state(file: Path) -> object:
        if is_picture(file):
            return str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns
        return file.name, file_digest(file)

    return digest(list(map(state, files_of(settings))))


def content_digest(located: Located) -> str:
    """Of the files' bytes alone, so that it is the same wherever they are."""
    return digest(list(map(file_digest, located.files)))


def public_name(setting: str) -> str:
    """A path as a page may show it: from the project's folder, or a bare name."""
    path = Path(setting).expanduser()
    if not path.is_absolute():
        return setting
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name
