"""What the name of a file, a folder, an array or a column says of it."""

import re
from collections import Counter
from unicodedata import normalize

PICTURE = r"\.(png|jpe?g|bmp|gif|tiff?|webp|p[bgp]m|hei[cf])"
LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
INDEX_NAMES = {"", "unnamed: 0", "index", "id", "imageid"}

# The parts of a data set are numbered in the order of their rows: training, validation, test.
PART_WORDS = r"train\w*|trn?", "val(id(ation)?)?|dev", r"test\w*|tst|te|t10k"

# Names that a publisher fixed.
EMNIST = re.compile(
    r"emnist-(balanced|byclass|bymerge|digits|letters|mnist)"
    r"(\.mat|-(train|test)(\.csv|-images[-.]idx3-ubyte))(\.\w+)?"
)
QMNIST_LABELS = re.compile(r".*-labels-idx2-int(\.\w+)?")
IDX_FILE = re.compile(
    r"(?P<prefix>.*?)(train|t10k|test)?[-_.]?(images|labels)[-_.]idx\d[-_.](ubyte|int)(\.\w+)?",
    re.IGNORECASE,
)
SHARD = re.compile(r"(?P<split>\w+)-\d{5}-of-(?P<total>\d{5})(-\w+)?\.parquet")  # Hugging Face


def is_picture(name: object) -> bool:
    return bool(re.search(PICTURE + "$", str(name), re.IGNORECASE))


def composed(name: object) -> str:
    """macOS writes é as two characters, and other systems as one."""
    return normalize("NFC", str(name))


def natural_order(name: str) -> str:
    """A key that sorts names as people number them, with 9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def words_in(name: str) -> list[str]:
    """Of x_train, trainX or train-images."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+(?:10k)?|[A-Z]+(?![a-z])", name)]


def part_of(name: str) -> int | None:
    """By the start of a word in the name, so that "latest" is no test set."""
    for part, pattern in enumerate(PART_WORDS):
        word = re.compile(f"[xy]?({pattern})([xy]|set|data|images?|imgs?|labels?|sample)?")
        if any(map(word.fullmatch, words_in(name))):
            return part
    return None


def pattern_of(heading: str) -> str:
    return re.sub(r"\d+", "0", heading)


def headed_alike(headings: list[str]) -> list[int]:
    """The columns whose headings differ only in their numbers, if they are most of the table."""
    patterns = list(map(pattern_of, headings))
    for usual, times in Counter(patterns).most_common(1):
        if times > len(headings) / 2:
            return [i for i, pattern in enumerate(patterns) if pattern == usual]
    return []
