"""Opening a file, and telling its kind by its content. Light enough to run on every build."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from digitlab.errors import DigitlabError

PICTURE = r"\.(png|jpe?g|bmp|gif|tiff?|webp|p[bgp]m|heic)"
RECIPE = "Save its images and labels as .npz; docs/data.md has a recipe."

# By their first bytes, once unpacked.
KINDS = {
    "idx": rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]",
    "npy": rb"\x93NUMPY",
    "parquet": rb"PAR1",
    "mat": rb"MATLAB 5",
    "picture": rb"\x89PNG|\xff\xd8\xff",
}
REFUSED = {
    rb"(?is).*<(!doctype )?html": "an HTML page, not data. Did the download fail?",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch them with `git lfs pull`.",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file, which is HDF5. Save it with `save -v7`.",
    rb"\x89HDF": f"an HDF5 file. {RECIPE}",
    rb"(?is)(\s*%[^\n]*\n)*\s*@relation": f"an ARFF file. {RECIPE}",
    rb"\S+ +\d+:[-\d.]+ +\d+:": f"a LIBSVM file. {RECIPE}",
    rb"\x80[\x02-\x05]|\(dp\d": f"a pickle, which is never loaded, as it can run code. {RECIPE}",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet workbook. Save it as CSV.",
}


def is_picture(name: object) -> bool:
    return bool(re.search(PICTURE + "$", str(name), re.IGNORECASE))


def kind_of(path: Path) -> str:
    """One of `KINDS`, or npz or text. A kind that cannot be read is refused by its name."""
    if path.suffix.lower() == ".npz" and zipfile.is_zipfile(path):
        return "npz"
    start = first_bytes(path)
    for kind, magic in KINDS.items():
        if re.match(magic, start):
            return kind
    for magic, what in REFUSED.items():
        if re.match(magic, start if b"relation" in magic else start[:512]):
            raise DigitlabError(f"{path}: this is {what}")
    return "picture" if is_picture(path) else "mat" if path.suffix == ".mat" else "text"


def first_bytes(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(2**16)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise DigitlabError(f"{path}: the file is cut short. Download or copy it again.") from None
    except (OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, tarfile.TarError) as error:
        if getattr(error, "errno", None):  # of the file system, and not of the content
            raise
        raise DigitlabError(f"{path}: the file is damaged or cut short ({error}).") from None
    except RuntimeError as error:  # how zipfile refuses a password or a compression method
        raise DigitlabError(f"{path}: the archive cannot be opened ({error}).") from None


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, from within an archive if it is one, whatever its name."""
    with damage_reported(path), ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("rb"))
        start = stream.read(6)
        stream.seek(0)
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream = archive.open(_only_member(path, archive.namelist()))
        elif re.search(r"\.(tar(\.\w+)?|tgz)$", path.name):
            tar = stack.enter_context(tarfile.open(fileobj=stream))
            stream = tar.extractfile(_only_member(path, [m.name for m in tar if m.isfile()]))
        elif start.startswith(b"\x28\xb5\x2f\xfd"):
            import pyarrow

            stream = pyarrow.input_stream(stream, compression="zstd")
        else:
            for magic, module in (b"\x1f\x8b", gzip), (b"BZh", bz2), (b"\xfd7zXZ", lzma):
                stream = module.open(stream) if start.startswith(magic) else stream
        yield stack.enter_context(stream)


def _only_member(path: Path, members: list[str]) -> str:
    # macOS adds hidden files of its own to an archive.
    names = [n for n in members if n[-1:] != "/" and not Path(n).name.startswith(".")]
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise DigitlabError(f"{path}: this is a spreadsheet workbook. Save it as CSV.")
    if any(name.endswith("/data.pkl") for name in names):
        raise DigitlabError(f"{path}: this is a PyTorch pickle, which is never loaded. {RECIPE}")
    if len(names) != 1:
        raise DigitlabError(
            f"{path}: the archive holds {len(names)} files ({', '.join(names[:4])}), not one. "
            "Unpack it, and give the file or folder that you want."
        )
    return names[0]
