"""Opening a file, telling its kind by its content, and finding the pictures in a folder."""

import bz2
import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from digitlab.data.limits import MAX_CLASSES
from digitlab.data.names import PICTURE, is_picture, natural_order
from digitlab.errors import DigitlabError

AS_NPZ = "Save its images and labels as .npz; docs/data.md shows how."
MAX_LIST_COLUMNS = MAX_CLASSES + 5  # in a table of picture files, whose labels may be one-hot
# Folders that systems and file servers add, often with a small copy of each picture.
HIDDEN = re.compile(
    r"\..*|__MACOSX|@eaDir|@__thumb|[@#]recycle|#snapshot|\$RECYCLE\.BIN|_?thumbnails",
    re.IGNORECASE,
)

COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma, b"\x28\xb5\x2f\xfd": zstd}
DAMAGE = OSError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, zstd.ZstdError

# By their first bytes, once unpacked.
KINDS = {
    "idx": rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]",
    "npy": rb"\x93NUMPY",
    "parquet": rb"PAR1",
    "mat": rb"MATLAB 5",
    "picture": rb"\x89PNG|\xff\xd8\xff",
}
REFUSED = {
    rb"(?is)\W*<(!doctype|!--|\?xml|head|body|script|meta|title|div)|.*<html": (
        "a web page (HTML), not data. Did the download fail?"
    ),
    rb"\s*%PDF-": "a PDF. Export each page as a PNG or JPEG picture.",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch them with `git lfs pull`.",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file, which is HDF5. Save it with `save -v7`.",
    rb"\x89HDF": f"an HDF5 file. {AS_NPZ}",
    rb"(?is)(\s*%[^\n]*\n)*\s*@relation": f"an ARFF file. {AS_NPZ}",
    rb"\S+ +\d+:[-\d.]+ +\d+:": f"a LIBSVM file. {AS_NPZ}",
    rb"\x80[\x02-\x05]|\(dp\d": f"a pickle, which is never loaded, as it can run code. {AS_NPZ}",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet workbook. Save it as CSV.",
}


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


def names_pictures(path: Path, kind: str) -> bool:
    """Is it a table that names picture files, and holds no images of its own?"""
    lines = first_bytes(path).decode(errors="replace").splitlines()[:9] if kind == "text" else []
    lines = _first_parquet_rows(path) if kind == "parquet" else lines
    rows = [re.split(r"\s*[,;\t]\s*", line.strip()) for line in lines]
    # One-hot labels take many columns, but few that are not 0.
    one_hot = rows[1:] and all(
        16 < len(r) <= min(MAX_LIST_COLUMNS, r.count("0") + 3) for r in rows[1:]
    )
    narrow = one_hot or all(len(row) <= 16 and len(" ".join(row).split()) < 56 for row in rows)
    return bool(narrow and re.search(PICTURE + r"\b", " ".join(lines), re.IGNORECASE))


def _first_parquet_rows(path: Path) -> list[str]:
    """As lines of text, unless it is wide or holds pictures. Decoding will report any damage."""
    import pyarrow
    from pyarrow import parquet

    with suppress(pyarrow.ArrowException, OSError, StopIteration), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        kinds = file.schema_arrow.types
        if len(kinds) <= MAX_LIST_COLUMNS and "binary" not in str(kinds):
            rows = next(file.iter_batches(3)).to_pylist()
            return [",".join(map(str, row.values())) for row in rows]
    return []


def pictures_in(folder: Path) -> tuple[list[Path], list[Path], int]:
    """The pictures in the order in which people number them, the other files, and the number of
    hidden folders, which are not entered."""
    pictures, others, n_hidden, seen = list[Path](), list[Path](), 0, set[str]()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link has led back here
            folders[:] = names = []
        seen.add(real)
        n_hidden += sum(bool(HIDDEN.fullmatch(name)) for name in folders)
        folders[:] = [name for name in folders if not HIDDEN.fullmatch(name)]
        for name in names:
            (pictures if is_picture(name) and name[0] != "." else others).append(Path(parent, name))
    return (
        sorted(pictures, key=lambda path: [*map(natural_order, path.parts), str(path)]),
        sorted(others),
        n_hidden,
    )


def first_bytes(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(2**16)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise DigitlabError(f"{path}: the file is cut short. Download or copy it again.") from None
    except DAMAGE as error:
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
        else:
            for magic, module in COMPRESSIONS.items():
                stream = module.open(stream) if start.startswith(magic) else stream
        yield stack.enter_context(stream)


def _only_member(path: Path, members: list[str]) -> str:
    # macOS adds hidden files of its own to an archive.
    names = [n for n in members if n[-1:] != "/" and not Path(n).name.startswith(".")]
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise DigitlabError(f"{path}: this is a spreadsheet workbook. Save it as CSV.")
    if any(name.endswith("/data.pkl") for name in names):
        raise DigitlabError(f"{path}: this is a PyTorch pickle, which is never loaded. {AS_NPZ}")
    if len(names) != 1:
        raise DigitlabError(
            f"{path}: the archive holds {len(names)} files ({', '.join(names[:4])}), not one. "
            "Unpack it, and give the file or folder that you want."
        )
    return names[0]
