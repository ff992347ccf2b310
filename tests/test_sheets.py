"""Whole sheets: what is cut from them, what `predict` says of it, and building from them."""

import io
from difflib import SequenceMatcher
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import encoded, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from sheets import Sheet, drawn

from digitlab import LogisticClassifier, label_images, load_images, load_model
from digitlab.errors import DigitlabError
from digitlab.handwriting import morphology
from digitlab.handwriting.preparation import cut
from digitlab.predict.command import predict

PLACE = ["Line", "Left", "Top", "Width", "Height"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(strokes_file):
    return load_model(strokes_file)


@pytest.fixture(scope="module")
def x(mnist):
    return mnist.X.stored[60000:].reshape(-1, 28, 28)


@pytest.fixture(scope="module")
def y(mnist):
    return mnist.y[60000:]


def lines_on(picture, model, **options):
    picture.save("sheet.jpg", **options)
    table = label_images("sheet.jpg", model)
    return table.Label.astype("string").fillna("?").groupby(table.Line).sum().tolist()


def run(path, strokes_file, *settings, show=None):
    said = []
    predict(
        Path(path), Path("out.csv"), str(strokes_file), Path(), settings, False, said.append, show
    )
    return said


@pytest.mark.parametrize(
    "sheet",
    [
        Sheet(specks=30),
        Sheet(ruling="ruled", angle=6, bend=0.2, shadow=0.5),
        Sheet(ruling="ruled", pitch=0.5, shade=0.2, table=50, angle=-4),
        Sheet(ruling="squared", pitch=0.5, shade=0.25, angle=-3, thin=True),
        Sheet(ruling="boxes", shade=0.8, angle=2),
        Sheet(ruling="comb", shade=0.8, table=120, angle=-5),
        Sheet(ruling="table", shade=0.7, thin=True),
        Sheet(pen=0.35, thin=True, shadow=0.4),
        Sheet(chalk=True, table=230, angle=3),
    ],
    ids=range(9),
)
def test_a_sheet_is_read_line_by_line(sheet, model, x, y):
    rows = np.split(np.arange(100, 140), [11, 15, 28])
    found = lines_on(sheet.photograph([x[line] for line in rows]), model)
    expected = ["".join(map(str, y[line])) for line in rows]
    assert list(map(len, found)) == list(map(len, expected))
    assert SequenceMatcher(None, "".join(found), "".join(expected)).ratio() > 0.97


@pytest.mark.parametrize("ruling", ["", "ruled", "squared", "boxes", "comb"])
def test_printed_lines_are_no_ones_and_ones_are_no_lines(ruling, model, x, y):
    sheet = Sheet(ruling=ruling, pitch=0.7, angle=2, specks=5)
    assert cut(np.asarray(sheet.photograph([0 * x[:6]] * 2)), 28, 20) == []
    for n in 1, 6:
        assert lines_on(sheet.photograph([x[y == 1][:n]]), model) == ["1" * n]


def test_a_cameras_noise_is_no_writing():
    rng = np.random.default_rng(0)
    for noise in 2, 4, 6, 8:
        for shape in (140, 200), (600, 800):
            grey = np.linspace(140, 225, shape[1]) + rng.normal(0, noise, shape)
            photograph = encoded(Image.fromarray(grey.astype(np.uint8)), "jpeg")
            assert cut(np.asarray(Image.open(io.BytesIO(photograph))), 28, 20) == []


def test_a_line_or_a_box_costs_a_lone_digit_little(model, x, y):
    rng, right = np.random.default_rng(0), {}
    for kind in "plain", "ruled", "boxed":
        for i in range(60):
            ink = np.pad(np.asarray(Image.fromarray(x[i]).resize((84, 84))) / 255, 22)
            printed = np.zeros_like(ink)
            if kind == "ruled":
                printed[rng.integers(80, 108) :][:2] = 0.45
            elif kind == "boxed":
                printed[6:-6, 6:-6] = 0.8
                printed[8:-8, 8:-8] = 0
            grey = 220 * (1 - printed) * (1 - 0.8 * ink) + rng.normal(0, 3, ink.shape)
            save(Path(kind), [f"{i}.jpg"], [grey.clip(0, 255).astype(np.uint8)])
        right[kind] = np.sum(label_images(kind, model).Label == y[:60]) / 60
    assert right["plain"] >= 0.98
    assert min(right.values()) >= right["plain"] - 0.03


def test_a_closely_cropped_digit_is_not_taken_for_print_or_for_a_sheet(model, x, y):
    for i, picture in enumerate(map(Image.fromarray, x[:20])):
        close = picture.crop(picture.getbbox())
        forms = close, close.resize((6 * close.width, 6 * close.height)), picture.resize((280, 280))
        save(Path("a"), [f"{i}-{n}.png" for n in range(3)], (255 - np.asarray(f) for f in forms))
    assert_array_equal(label_images("a", model).Guess, y[:20].repeat(3))


def test_strokes_that_do_not_join_are_one_character_and_neighbours_are_not(model):
    def five(at):
        body = [(at + 8, 34), (at + 4, 58), (at + 26, 58), (at + 34, 74), (at + 22, 90), (at, 86)]
        return body, [(at + 17, 30), (at + 44, 27)]

    def four(at):
        return [(at + 8, 30), (at, 64), (at + 24, 64)], [(at + 31, 30), (at + 29, 92)]

    assert lines_on(drawn(*five(40), size=(120, 120)), model) == ["5"]
    assert lines_on(drawn(*four(40), size=(120, 120)), model) == ["4"]
    ones = [[(at, 30), (at - 3, 90)] for at in (150, 168)]
    row = drawn(*five(20), *four(85), *ones, *five(190), *four(250))
    assert lines_on(row, model) == ["541154"]
    assert len(label_images("sheet.jpg", model, prepare=True)) == 1


def test_a_dark_margin_and_a_punched_hole_are_not_read_and_a_faint_digit_is(model, x, y):
    digits = x[:12].copy()
    digits[3] //= 2
    page = Sheet(ruling="ruled", shade=0.2, pen=0.55).photograph([digits[:6], digits[6:]])
    ImageDraw.Draw(page).line([(70, 40), (72, 260)], 70, 2)
    ImageDraw.Draw(page).ellipse([(470, 130), (495, 155)], 0)
    assert "".join(lines_on(page, model)) == "".join(map(str, y[:12]))


def test_print_that_shows_through_is_not_read(model, x, y):
    page = Sheet(thin=True).photograph([x[:6]])
    behind = Sheet(size=20, pen=0.2).photograph([x[20:44]] * 6).resize(page.size)
    both = np.asarray(page) * (np.asarray(behind)[:, ::-1] / 255)
    assert lines_on(Image.fromarray(both.astype(np.uint8)), model) == ["".join(map(str, y[:6]))]


def test_what_is_no_digit_has_no_label(model):
    pictures = [drawn()]
    for face in "DejaVuSans", "DejaVuSerif-Italic":
        font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/{face}.ttf", 90)
        for sign in "AEFHKMNPRVWXY?#%&@+":
            pictures.append(drawn(size=(140, 140)))
            ImageDraw.Draw(pictures[-1]).text((25, 15), sign, 40, font)
    save(Path("signs"), [f"{i}.png" for i in range(39)], pictures)
    table = label_images("signs", model, probabilities=True)
    assert len(table) == 39
    assert table.iloc[0].drop(["ImageId", "File"]).isna().all()
    assert table.Guess[1:].notna().all()
    assert table.Label[1:].isna().mean() >= 0.6


def test_a_picture_of_a_pattern_is_refused_by_name(model):
    down, across = np.indices((900, 1200))
    is_dash = (down % 16 < 11) & (across % 10 < 3)
    save(Path("in"), ["a.png", "b.png"], [drawn(), np.where(is_dash, 40, 225).astype(np.uint8)])
    with pytest.raises(DigitlabError, match=r"b\.png: it has more than 3,000 separate marks"):
        label_images("in", model)


def test_predict_prints_the_page_and_writes_each_place_on_the_upright_picture(strokes_file, model):
    seven, cross = [(40, 35), (80, 30), (58, 90)], [[(150, 30), (200, 90)], [(200, 30), (150, 90)]]
    page = drawn(seven, *cross, [(62, 130), (58, 190)], size=(300, 220)).resize((3000, 2200))
    (turned := Image.Exif())[0x0112] = 6
    page.transpose(Image.Transpose.ROTATE_90).save("=page.jpg", exif=turned)
    assert run("=page.jpg", strokes_file)[:3] == ["=page.jpg:", "  7?", "  1"]
    table = pd.read_csv("out.csv")
    assert list(table) == ["ImageId", "Label", "File", *PLACE, "Guess"]
    assert_array_equal(table.Label, [7, np.nan, 1])
    assert list(table.File) == ["'=page.jpg"] * 3
    places = [[1, 400, 290, 420, 620], [1, 1490, 290, 530, 630], [2, 570, 1300, 80, 610]]
    assert_allclose(table[PLACE], places, atol=25)
    assert list(table.Line) == [1, 1, 2]
    for same in model, strokes_file:
        ours = label_images("=page.jpg", same).drop(columns="File").astype(float)
        assert_array_equal(ours, table.drop(columns="File"))


def test_arrays_keep_every_label_and_count_the_unfamiliar(strokes_file, model, x):
    noise = np.random.default_rng(0).integers(0, 2, (7, 20, 20), np.uint8) * 255
    images = np.concatenate([x[:20], np.pad(noise, ((0, 0), (4, 4), (4, 4)))])
    np.save("a.npy", images)
    assert "7 of 27" in run("a.npy", strokes_file)[1]
    table = pd.read_csv("out.csv")
    assert list(table) == ["ImageId", "Label"]
    assert_array_equal(table.Label, model.predict(images.reshape(27, -1) / 255))
    with pytest.raises(DigitlabError, match="needs picture files"):
        run("a.npy", strokes_file, show=Path("shown"))


def test_show_draws_each_picture_and_overwrites_only_its_own(strokes_file):
    seven, blank = drawn([(40, 35), (80, 30), (58, 90)]), drawn()
    save(Path("in"), ["a/b_1.png", "a_b/1.png"], [seven, blank])
    for _ in range(2):
        run("in", strokes_file, show=Path("shown"))
    files = list(Path("shown").iterdir())
    blues = [np.asarray(Image.open(file), int) @ [-1, 0, 1] > 80 for file in files]
    empty, boxed = sorted(blues, key=np.sum)
    assert not empty.any()
    assert_allclose(np.argwhere(boxed).max(axis=0), [92, 83], atol=4)

    files[0].write_bytes(b"mine")
    Path("out.csv").unlink()
    for folder, cause in (
        ("shown", "not be overwritten"),
        ("in/shown", "within"),
        (files[0], "file"),
    ):
        with pytest.raises(DigitlabError, match=cause):
            run("in", strokes_file, show=Path(folder))
    assert files[0].read_bytes() == b"mine"
    assert sorted(path.name for path in Path().glob("*")) == ["in", "shown"]


def test_every_character_on_a_class_s_sheets_is_an_example(project, x, y):
    digits = {label: x[y == label][:24] for label in (3, 7)}
    sheets = [Sheet(size=40).photograph(np.split(digits[label], 3)) for label in (3, 7)]
    names = ["3/a.jpg", "7/b.jpg", "7/blank.jpg"]
    save(project.root / "sheets", names, [*sheets, drawn()])
    images = load_images("sheets", prepare="sheets")
    assert_array_equal(images.y, [3] * 24 + [7] * 24)
    assert "7/blank.jpg" in str(images)
    pairs = zip(images.X, np.concatenate([*digits.values()]), strict=True)
    assert np.median([np.corrcoef(a, b.ravel())[0, 1] for a, b in pairs]) > 0.85
    assert len(load_images("sheets", prepare="sheets", max_rows=10)) == 10

    table = label_images("sheets", LogisticClassifier().fit(images.X, images.y))[:48]
    assert_array_equal(table.Label, images.y)
    places = [f"{r.File}, line {r.Line}, at {r.Left},{r.Top}" for r in table.itertuples()]
    assert list(images.files) == places
    pd.DataFrame({"file": [places[9]], "label": [7]}).to_csv("fixed.csv", index=False)
    fixed = load_images("sheets", prepare="sheets", corrections="fixed.csv")
    assert np.flatnonzero(fixed.y != images.y).tolist() == [9]

    project.configure(dataset="sheets", prepare="sheets")
    project.ran("multiclass_logistic")
    assert "3/a.jpg was cut: each of its 24 boxes" in project.text("index")
    output = project.succeed("predict", "sheets")
    right = np.sum(pd.read_csv("submission.csv").Label[:48] == images.y)
    assert right > 40
    assert f"({right} of 49)" in output  # the blank one counts as wrong


def test_the_morphology_is_scipy_s():
    image = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)
    assert_array_equal(morphology.dilated(image, 7, 3), ndimage.grey_dilation(image, (7, 3)))
    closed = ndimage.grey_closing(np.pad(image, 20, "edge"), (5, 11))[20:-20, 20:-20]
    assert_array_equal(morphology.closed(image, 5, 11), closed)
    for slope, segment in (0, np.ones((1, 11))), (1, np.eye(11)), (-1, np.eye(11)[::-1]):
        opened = ndimage.grey_opening(image, footprint=segment, mode="constant")
        assert_array_equal(morphology.opened_along(image, slope, 11, 0), opened)
