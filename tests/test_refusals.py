"""What cannot be read for certain is refused, naming the file, the place and the cause."""

import gzip
import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
from helpers import idx_bytes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from digitlab import load_images
from digitlab.data.decode import text
from digitlab.data.decode.idx import read_idx
from digitlab.errors import DigitlabError

HEADER = "label,p0,p1,p2,p3\n"
ROWS = "0,0,255,3,0\n1,0,9,200,0\n" * 40
IMAGES = np.arange(12 * 16, dtype=np.uint8).reshape(12, 4, 4)
LABELS = np.arange(12) % 2


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def false_npy(*shape):
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return zipped({"images.npy": file.getvalue()})


def refusal(path, **settings):
    with pytest.raises(DigitlabError) as caught:
        load_images(path, **settings)
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


FILES = {
    "short.csv": (HEADER + ROWS + "1,0,0\n" + ROWS, "line 82: 3 cells, where other rows have 5"),
    "long.csv": (HEADER + ROWS + "1,0,0,0,0,0\n", "line 82: 6 cells"),
    "long-at-top.csv": (HEADER + "1,0,0,0,0,0\n" + ROWS, "line 2: 6 cells"),
    "short-first.csv": ("1,0\n" + ROWS, "line 1: 2 cells"),
    "cut.csv": (HEADER + ROWS + "1,0,2", "cut short"),
    "gap.csv": (HEADER + "\n1,0,,0,0\n" + ROWS, "line 3, column 3 (p1): the cell is empty"),
    "gap-at-end.csv": (HEADER + ROWS + "1,0,0,0,\n", "line 82, column 5 (p3): the cell is empty"),
    "word.csv": (HEADER + ROWS + "1,0,ink,0,0\n", "line 82, column 3 (p1): 'ink' is not a number"),
    "word-first.csv": ("one,0,0,0,0\n" + ROWS, "line 1: the label 'one' is not a whole number"),
    "nan.csv": (HEADER + ROWS + "1,nan,0,0,0\n", "'nan' is not a number"),
    "unlabelled-row.csv": (
        HEADER + ROWS + ",0,255,0,0\n",
        "line 82: the label '' stands for a missing",
    ),
    "quote.csv": (HEADER + ROWS + '1,0,"0,0,0\n' + ROWS, "line 82"),
    "fraction.csv": (HEADER + ROWS + "1.5,0,0,0,0\n", "line 82: the label '1.5'"),
    "bright.csv": (HEADER + ROWS + "1,0,256,0,0\n", "line 82, pixel 1: 256 is outside"),
    "faint.csv": (HEADER + "0,0,40,0,0\n1,0,0,9,0\n", "Set pixel_range"),
    "stray.csv": (HEADER + "0,0,1,0,0\n1,0,0,1,0\n1,0,9,0,0\n", "line 4, pixel 1: 9 is outside"),
    "undershoot.csv": (HEADER + "0,-0.2,1,0,0\n1,0,0,1,-0.2\n", "Set pixel_range"),
    "white.csv": (HEADER + "0,255,0,255,255\n1,255,255,0,255\n", "set pixel_range to 255..0"),
    "test.csv": ("p0,p1,p2,p3\n" + "0,255,0,0\n" * 9, "no labels"),
    "indexed-test.csv": ("".join(f"{i},0,255,0,{i % 2}\n" for i in range(80)), "no labels"),
    "either-end.csv": ("0,9,255,3,1\n1,7,9,200,0\n" * 9, "Set label_column"),
    "oblong.csv": ("label,a,b,c,d,e\n0,0,0,0,0,255\n1,0,0,0,0,0\n", "a square image"),
    "one-class.csv": (HEADER + "1,0,255,0,0\n" * 9, "2 to 64 different labels, not 1"),
    "many.csv": (HEADER + "".join(f"{i},0,255,0,0\n" for i in range(65)), "not 65"),
    "split.csv": ("set,p0,p1,p2,p3\n" + "train,0,255,0,0\ntest,0,0,255,0\n" * 9, "no labels"),
    "words.csv": (
        "suite,sample,code,value,label\n" + "1,1,9,16,a\n1,2,16,0,b\n" * 9,
        "does not show",
    ),
    "within.csv": (
        "label,pixels\n" + "1,0 0 255 0 0 9 0 0 0\n" * 70 + "0,9 0 0\n",
        "line 72, column 2 (pixels): not 9 numbers",
    ),
    "masks.csv": (
        "label,a,b\n" + "1,0 0 9 0 0 0 0 0 0,0 0 1 1 0 0 0 0 0\n" * 9,
        "(b) could each be the images",
    ),
    "header.csv": (HEADER, "no images"),
    "empty.csv": ("", "no rows"),
    "prose.csv": ("Not found\n", "not a table"),
    "utf16.csv": ((HEADER + ROWS).encode("utf-16"), "not UTF-8"),
    "cut.csv.gz": (gzip.compress((HEADER + ROWS).encode())[:-9], "cut short"),
    "page.csv.gz": ("<!DOCTYPE html><title>404</title>", "web page"),
    "two.zip": (zipped({"train.csv": "", "test.csv": ""}), "2 files"),
    "book.xlsx": (zipped({"[Content_Types].xml": ""}), "Save it as CSV"),
    "cut.npz": (npz(images=IMAGES, labels=LABELS)[:-40], "cut short"),
    "page.npz": ("<html>", "web page"),
    "page.png": ("\ufeff\n<head><title>Sign in</title>", "web page"),
    "train-images-idx3-ubyte.gz": ('<?xml version="1.0"?><Error>', "web page"),
    "page.mat": ("<!-- " + "licence " * 99 + "--><html>", "web page"),
    "scan.pdf": (b"%PDF-1.7\n%\xe2\xe3\0", "a PDF"),
    "scan.jpg": (b"%PDF-1.4\n1 0 obj", "a PDF"),
    "twice.npz": (npz(a=IMAGES, b=IMAGES // 2, y=LABELS), "a and b could each be the images"),
    "either.npz": (npz(X=IMAGES, a=LABELS, b=1 - LABELS), "could be a or b"),
    "a.h5": (b"\x89HDF\r\n\x1a\n", "an HDF5 file"),
    "new.mat": (b"MATLAB 7.3 MAT-file", "save -v7"),
    "a.arff": ("% digits\n\n@RELATION digits\n", "an ARFF file"),
    "usps": ("7 1:-1 2:-0.5 3:1\n", "a LIBSVM file"),
    "a.pkl.gz": (gzip.compress(b"\x80\x04\x95"), "a pickle"),
    "a.xls": (b"\xd0\xcf\x11\xe0", "workbook"),
    "lfs.npz": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "cut.parquet": (b"PAR1" + bytes(9), "cannot be read"),
    "one.png": (b"\x89PNG" + bytes(9), "Give a folder"),
    "unlabelled.npz": (npz(images=IMAGES), "no labels"),
    "counts.npz": (
        npz(images=IMAGES, labels=LABELS[1:]),
        "no labels for the 12 images of images. It holds images (12 × 4 × 4), labels (11)",
    ),
    "pickle.npz": (npz(images=IMAGES, labels=LABELS.astype(object)), "never loaded"),
    "oblong.npz": (npz(images=np.zeros((12, 4, 5)), labels=LABELS), "must be square"),
    "large.npz": (npz(images=np.zeros((12, 65, 65)), labels=LABELS), "to 64×64"),
    "nan.npz": (npz(images=np.where(IMAGES == 40, np.nan, IMAGES), labels=LABELS), "image 2"),
    "none.npz": (npz(images=IMAGES[:0], labels=LABELS[:0]), "no images"),
    "false.npz": (false_npy(10**6, 28, 28), "more than the file holds"),
    "negative.npz": (false_npy(-3, -4, -4), "shape"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_bad_file(tmp_path, name):
    content, cause = FILES[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in refusal(tmp_path / name)


def test_a_table_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(text, "_parse")
    (tmp_path / "big.gz").write_bytes(gzip.compress((HEADER + ROWS * 25001).encode(), 1))
    assert "past the limit" in refusal(tmp_path / "big.gz")


def header(*shape):
    return bytes([0, 0, 8, len(shape)]) + struct.pack(f">{len(shape)}I", *shape)


@pytest.mark.parametrize(
    ("images", "labels", "cause"),
    [
        (idx_bytes(IMAGES), idx_bytes(LABELS[1:]), "no labels for the 12 images"),
        (idx_bytes(IMAGES), None, "no labels"),
        (idx_bytes(IMAGES)[:-1], idx_bytes(LABELS), "cut short after 191"),
        (idx_bytes(IMAGES) + b"x", idx_bytes(LABELS), "has more"),
        (idx_bytes(LABELS), idx_bytes(LABELS), "must be square"),
        (header(2**32 - 1, 28, 28), idx_bytes(LABELS), "past the limit"),
        (header(10**6, 28, 28), idx_bytes(LABELS), "cut short after 0"),
    ],
)
def test_a_bad_idx_folder_is_refused_in_little_memory(tmp_path, images, labels, cause):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(images)
    if labels:
        (tmp_path / "train-labels-idx1-ubyte").write_bytes(labels)
    tracemalloc.start()
    message, (_, peak) = refusal(tmp_path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert cause in message
    assert peak < 5e6


@pytest.mark.parametrize("packed", [False, True])
@given(data=st.data())
def test_damaged_idx_bytes_are_refused_or_read_as_they_stand(tmp_path_factory, packed, data):
    whole = gzip.compress(idx_bytes(IMAGES), mtime=0) if packed else idx_bytes(IMAGES)
    start = data.draw(st.integers(0, 20) | st.integers(0, len(whole)))
    end = start + data.draw(st.integers(0, 4) | st.just(len(whole)))
    damaged = whole[:start] + data.draw(st.binary(max_size=4)) + whole[end:]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(damaged)
    try:
        array = read_idx(path)
    except DigitlabError as error:
        message = str(error)
    else:
        # Only gzip has a checksum. Without it, a changed pixel is just another image.
        assert_array_equal(
            array.ravel(), IMAGES.ravel() if packed else list(damaged[4 + 4 * array.ndim :])
        )
        return
    assert message.startswith(str(path))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (
            "k=4",
            "command line: k must be a class in the training rows of small.csv (3, 5, 8), not 4",
        ),
        ("split=official", "small.csv have no official division"),
        ("max_rows=40", "too few rows. Least squares needs more training rows than pixels"),
        ("pooled_train_rows=2", "cannot each hold all 3 classes"),
        ("pooled_train_rows=300", "must be below the 300 rows"),
        ("min_lit_images=999", "no pixel would be left"),
        ("block_size=8", "below the images' side of 8"),
        ("class_names=a,b", "each of the 3 classes"),
        ("image_size=7 label_column=last", "small.csv holds 8×8 images"),
        ("image_size=28", "small.csv holds 8×8 images"),
        ("pixel_range=0..1", "is outside pixel_range 0..1"),
        ("label_column=digit", "small.csv has no such column"),
        ("dataset=absent.csv", "absent.csv does not exist"),
    ],
)
def test_settings_that_do_not_suit_the_data_stop_the_build(small_project, setting, cause):
    section = "pooled_glm" if setting.startswith(("pooled", "block")) else "binary_ols"
    assert cause in small_project.refuse(
        "build", section, *(f"--set={one}" for one in setting.split())
    )
