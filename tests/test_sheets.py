"""Whole sheets: what is cut from them, what `predict` says of it, and building from them."""

import io
import struct
from difflib import SequenceMatcher
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, encoded, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageDraw, ImageFont
from scipy import ndimage
from sheets import Sheet, touching

from digitlab import LogisticClassifier, label_images, load_images, load_model
from digitlab.data.decode.grey import read_grey
from digitlab.errors import DigitlabError
from digitlab.handwriting import morphology
from digitlab.handwriting.preparation import cut
from digitlab.predict import saved
from digitlab.predict.command import predict

PLACE = ["Line", "Left", "Top", "Width", "Height"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model_file(default_report):
    return default_report.reports / "models/strokes.npz"


@pytest.fixture(scope="module")
def model(model_file):
    return load_model(model_file)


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


def run(path, model_file, *settings, show=None):
    said = []
    predict(
        Path(path), Path("out.csv"), str(model_file), Path(), settings, False, said.append, show
    )
    return said


def drawn(*strokes, size=(300, 120)):
    picture = Image.new("L", size, 225)
    for points in strokes:
        ImageDraw.Draw(picture).line(points, 40, 4)
    return picture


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


def test_digits_that_touch_seldom_get_a_label(model, x, y):
    for i, pair in enumerate(x[y != 1][:60].reshape(-1, 2, 28, 28)):
        save(Path("pairs"), [f"{i}.png"], [touching(*pair)])
    table = label_images("pairs", model)
    assert len(table) == 30
    assert table.Label.isna().mean() >= 0.85


def test_a_digit_that_touches_a_one_is_seldom_read_with_confidence(model, x, y):
    """Such a pair is no wider than many a digit, so only its parts give it away."""
    ones, others = x[y == 1][:50], x[y != 1][:50]
    pairs = [*map(touching, ones, others, strict=True), *map(touching, others, ones, strict=True)]
    save(Path("pairs"), [f"{i}.png" for i in range(100)], pairs)
    table = label_images("pairs", model, probabilities=True)
    is_sure = table.filter(like="P(").max(axis=1) > 0.9
    is_alone = ~table.File.duplicated(keep=False)
    assert is_alone.sum() > 95
    assert np.sum(table.Label.notna() & is_sure & is_alone) <= 5


def test_two_ones_that_meet_at_the_foot_are_no_four(model):
    vees = [[(at - gap, 30), (at, 90), (at + 14, 30)] for at, gap in [(50, 6), (130, 10)]]
    drawn(*vees).save("vees.png")
    assert list(label_images("vees.png", model).Label.isna()) == [True, True]


def test_a_one_with_a_long_upstroke_is_not_taken_for_two(model):
    ones = [[(at - reach, 85), (at, 30), (at + 2, 90)] for at, reach in [(60, 20), (150, 25)]]
    drawn(*ones).save("ones.png")
    assert list(label_images("ones.png", model).Label) == [1, 1]


def test_a_picture_of_a_pattern_is_refused_by_name(model):
    down, across = np.indices((900, 1200))
    is_dash = (down % 16 < 11) & (across % 10 < 3)
    save(Path("in"), ["a.png", "b.png"], [drawn(), np.where(is_dash, 40, 225).astype(np.uint8)])
    with pytest.raises(DigitlabError, match=r"b\.png: it has more than 3,000 separate marks"):
        label_images("in", model)


def test_predict_prints_the_page_and_writes_each_place_on_the_upright_picture(model_file, model):
    seven, cross = [(40, 35), (80, 30), (58, 90)], [[(150, 30), (200, 90)], [(200, 30), (150, 90)]]
    page = drawn(seven, *cross, [(62, 130), (58, 190)], size=(300, 220)).resize((3000, 2200))
    (turned := Image.Exif())[0x0112] = 6
    page.transpose(Image.Transpose.ROTATE_90).save("=page.jpg", exif=turned)
    assert run("=page.jpg", model_file)[:3] == ["=page.jpg:", "  7?", "  1"]
    table = pd.read_csv("out.csv")
    assert list(table) == ["ImageId", "Label", "File", *PLACE, "Guess"]
    assert_array_equal(table.Label, [7, np.nan, 1])
    assert list(table.File) == ["'=page.jpg"] * 3
    places = [[1, 400, 290, 420, 620], [1, 1490, 290, 530, 630], [2, 570, 1300, 80, 610]]
    assert_allclose(table[PLACE], places, atol=25)
    assert list(table.Line) == [1, 1, 2]
    for same in model, model_file:
        ours = label_images("=page.jpg", same).drop(columns="File").astype(float)
        assert_array_equal(ours, table.drop(columns="File"))


def test_arrays_keep_every_label_and_count_the_unfamiliar(model_file, model, x):
    noise = np.random.default_rng(0).integers(0, 2, (7, 20, 20), np.uint8) * 255
    images = np.concatenate([x[:20], np.pad(noise, ((0, 0), (4, 4), (4, 4)))])
    np.save("a.npy", images)
    assert "7 of 27" in run("a.npy", model_file)[1]
    table = pd.read_csv("out.csv")
    assert list(table) == ["ImageId", "Label"]
    assert_array_equal(table.Label, model.predict(images.reshape(27, -1) / 255))
    with pytest.raises(DigitlabError, match="needs picture files"):
        run("a.npy", model_file, show=Path("shown"))


def test_show_draws_each_picture_and_overwrites_only_its_own(model_file):
    seven, blank = drawn([(40, 35), (80, 30), (58, 90)]), drawn()
    save(Path("in"), ["a/b_1.png", "a_b/1.png"], [seven, blank])
    for _ in range(2):
        run("in", model_file, show=Path("shown"))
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
            run("in", model_file, show=Path(folder))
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


def test_large_pictures_of_things_are_shrunk_whole():
    things = np.random.default_rng(0).integers(0, 256, (8, 8, 8), np.uint8)
    large = (thing.repeat(30, 0).repeat(40, 1) for thing in things)
    save(Path("things"), [f"{i // 4}/{i}.png" for i in range(8)], large)
    with pytest.raises(DigitlabError, match="set image_size"):
        load_images("things", prepare=False)
    images = load_images("things", prepare=False, image_size=8, pixel_range="0..255")
    assert_array_equal(images.X.stored, things.reshape(8, -1))
    model = saved.savable(LogisticClassifier().fit(images.X, images.y), images)
    Path("model.npz").write_bytes(saved.to_bytes(model, images))
    table = label_images("things", "model.npz")
    assert_array_equal(table.Label, images.y)
    assert table[PLACE].drop_duplicates().to_numpy().tolist() == [[1, 0, 0, 320, 240]]


def test_a_vast_jpeg_is_decoded_at_a_fraction_of_its_size():
    def claiming(width, height, **options):
        """Pillow fills out a JPEG whose data end early."""
        small = encoded(Image.new("L", (24, 16)), "jpeg", **options)
        return small.replace(struct.pack(">2H", 16, 24), struct.pack(">2H", height, width), 1)

    for size in (9248, 6936), (12000, 9000), (16320, 12240):
        grey = read_grey(claiming(*size), "", 2048, only_small=False)
        assert grey.size == size
        assert_allclose(grey.pixels.shape, (1536, 2048), rtol=0.01)
    for vast in claiming(20000, 15000), claiming(16320, 12240, progressive=True):
        with pytest.raises(DigitlabError, match="past the limit"):
            read_grey(vast, "", 2048, only_small=False)
    with pytest.raises(Image.DecompressionBombError):  # other code keeps Pillow's own limit
        Image.open(io.BytesIO(claiming(16320, 12240)))


def test_heic_and_tiff_files_are_read(model):
    assert list(label_images(ROOT / "tests/fixtures/seventy.heic", model).Label) == [7, 0]

    page = drawn([(40, 35), (80, 30), (58, 90)]).convert("RGB")
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    ImageCms.profileToProfile(page, *profiles, outputMode="LAB").save("lab.tif")
    thumbnail = page.resize((30, 12))
    page.encoderinfo = {"tiffinfo": {254: 0}}
    thumbnail.save("thumbnail.tif", tiffinfo={254: 1}, append_images=[page])
    page = page.copy()
    for name in "lab.tif", "thumbnail.tif":
        assert label_images(name, model)[["Label", "Left"]].to_numpy().tolist() == [[7, 40]]
    page.save("pages.tif", save_all=True, append_images=[page])
    with pytest.raises(DigitlabError, match="several pictures"):
        label_images("pages.tif", model)


def test_the_morphology_is_scipy_s():
    image = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)
    assert_array_equal(morphology.dilated(image, 7, 3), ndimage.grey_dilation(image, (7, 3)))
    closed = ndimage.grey_closing(np.pad(image, 20, "edge"), (5, 11))[20:-20, 20:-20]
    assert_array_equal(morphology.closed(image, 5, 11), closed)
    for slope, segment in (0, np.ones((1, 11))), (1, np.eye(11)), (-1, np.eye(11)[::-1]):
        opened = ndimage.grey_opening(image, footprint=segment, mode="constant")
        assert_array_equal(morphology.opened_along(image, slope, 11, 0), opened)
