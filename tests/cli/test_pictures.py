"""Pictures in, against Pillow; boxes and masks out."""

from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, constant_model, identity, isonn, output_of, refusal, report
from PIL import Image, ImageOps

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
PICTURE = Image.fromarray(PIXELS)
ORIENTATION_TAG = 0x112


def decoded(path):
    return output_of(identity([1, "h", "w", 3], "uint8"), path)[0]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_kinds_of_png(mode):
    PICTURE.convert(mode).save("x.png")
    assert_same(decoded("x.png"), np.asarray(Image.open("x.png").convert("RGB")))


def test_png_of_16_bits():
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save("x.png")
    assert_same(decoded("x.png"), PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_kinds_of_jpeg(mode, progressive):
    PICTURE.convert(mode).save("named.png", "JPEG", progressive=progressive)
    expected = np.asarray(Image.open("named.png").convert("RGB"), int)
    assert np.abs(decoded("named.png") - expected).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("path", "byte_order"), [("x.jpg", "<"), ("x.png", ">")])
def test_exif_orientation(orientation, path, byte_order):
    exif = Image.Exif()
    exif.endian, exif[ORIENTATION_TAG] = byte_order, orientation
    PICTURE.save(path, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path)), int)
    assert np.abs(decoded(path) - expected).max() <= 1


@pytest.mark.parametrize("path", ["x.png", "x.jpg"])
def test_a_cut_picture_is_refused(path):
    PICTURE.save(path)
    whole = Path(path).read_bytes()
    for length in [5, 30, len(whole) - 60]:
        Path(path).write_bytes(whole[:length])
        assert f"{path}: is a damaged" in refusal("run", identity([1, 4, 4, 3]), path)


def test_resizing_and_normalizing():
    PICTURE.save("x.png")
    model = identity(["n", 3, 6, 10])
    halved = PIXELS.reshape(6, 2, 10, 2, 3).mean(axis=(1, 3))

    def check(arguments, expected, std):
        actual = output_of(model, "x.png", *arguments)[0].transpose(1, 2, 0)
        np.testing.assert_allclose(actual, expected, atol=0.51 / std)

    check(["--mean", "1,2,3", "--std", "2"], (halved - [1, 2, 3]) / 2, 2)
    check(["--mean", "0.5", "--std", "0.25", "--bgr"], (halved[..., ::-1] / 255 - 0.5) * 4, 63)
    check([], (halved / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], 57)
    assert "assuming --mean 0.485" in isonn("run", model, "x.png").stderr
    assert "one number or three" in refusal("run", model, "x.png", "--std", "1,2", status=2)
    assert "is a picture" in refusal("run", identity([10]), "x.png")


def sides(box):
    return [round(box[side], 2) for side in ("left", "top", "right", "bottom")]


def test_yolo_boxes_are_suppressed_mapped_and_drawn():
    Image.new("RGB", (256, 128)).save("x.png")
    rows = np.zeros((20, 6), np.float32)
    rows[:3] = [[32, 32, 32, 16, 0, 0.9], [33, 32, 32, 16, 0, 0.8], [8, 24, 8, 8, 0.6, 0]]
    Path("labels.txt").write_text("cat\ndog\n")
    for scale in (1, 64):  # in pixels, and in fractions
        model = constant_model((rows / np.float32([scale] * 4 + [1, 1])).T[np.newaxis].copy())
        flags = ["--detect", "yolov8", "--fit", "letterbox", "--labels", "labels.txt"]
        boxes = report("run", model, "x.png", *flags, "--draw", "drawn.png")["boxes"]
        found = [(box["label"], sides(box)) for box in boxes]
        assert found == [("dog", [64, 32, 192, 96]), ("cat", [16, 16, 48, 48])]
    drawn = np.asarray(Image.open("drawn.png")).any(axis=2)
    assert drawn[95, 64:192].all() and drawn[32:96, 191].all()
    assert not drawn[96:].any() and not drawn[60:90, 70:190].any()


def test_ssd_outputs_in_either_order():
    Image.new("RGB", (200, 100)).save("x.png")
    boxes = np.float32([[[0.1, 0.2, 0.5, 0.75], [0, 0, 1, 1]]])
    classes, scores, count = np.float32([[4, 1]]), np.float32([[0.75, 0.25]]), np.float32([2])
    for outputs in [(boxes, classes, scores, count), (scores, boxes, count, classes)]:
        (box,) = report("run", constant_model(*outputs), "x.png")["boxes"]
        assert (box["class"], box["score"], sides(box)) == (4, 0.75, [40, 10, 150, 50])

    model = constant_model(np.float32([[[9, 3]]]), np.float32([[[-5, 0, 0, 0]]]))
    assert "--anchors" in refusal("run", model, "x.png", "--detect", "ssd")
    Path("anchors.csv").write_text("0.5,0.5,0.2,0.5\n")
    (box,) = report("run", model, "x.png", "--anchors", "anchors.csv")["boxes"]
    assert (box["class"], sides(box)) == (1, [50, 30, 150, 50])


def test_masks():
    Image.new("RGB", (16, 24)).save("x.png")
    classes = np.random.default_rng(0).integers(0, 3, (1, 8, 8))
    scores = np.eye(3, dtype=np.float32)[classes]
    expected = classes[0].repeat(3, axis=0).repeat(2, axis=1)
    for output in [classes, scores, scores.transpose(0, 3, 1, 2).copy()]:
        flags = ["--mask", "mask.png", "--draw", "drawn.png"]
        shares = report("run", constant_model(output), "x.png", *flags)["mask"]
        assert_same(np.asarray(Image.open("mask.png")), np.uint8(expected))
        assert_same(np.asarray(Image.open("drawn.png")).any(axis=2), expected > 0)
        assert [share["pixels"] for share in shares] == np.bincount(expected.ravel()).tolist()
