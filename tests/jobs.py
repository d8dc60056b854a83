"""Three unlike jobs with known answers. The benchmarks use them too."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

# The coins of skimage.data.coins(), from a watershed segmentation.
COINS = np.array([
    (305, 16, 60, 56), (132, 28, 47, 46), (192, 30, 48, 43), (255, 34, 42, 38), (22, 35, 45, 39),
    (81, 39, 39, 35), (245, 95, 51, 49), (25, 104, 42, 41), (186, 105, 40, 39), (317, 106, 39, 39),
    (84, 108, 38, 37), (134, 110, 39, 35), (315, 156, 65, 62), (189, 170, 48, 47),
    (251, 172, 46, 45), (80, 175, 44, 42), (26, 179, 37, 38), (135, 179, 39, 38), (18, 233, 57, 55),
    (144, 236, 57, 52), (276, 239, 50, 50), (220, 240, 49, 48), (93, 245, 43, 42),
    (336, 248, 46, 41),
])  # fmt: skip

# Each "a" in the paragraph of skimage.data.page(); model-labelled.
LETTERS = np.array([(x, y, 8, 10) for x, y in [
    (182, 52), (326, 52), (14, 67), (148, 70), (195, 70), (281, 71), (329, 70), (353, 68), (22, 84),
    (112, 87), (264, 89), (44, 103), (90, 104), (161, 106), (311, 105), (49, 120), (132, 123),
]])  # fmt: skip


def cut(image, box):
    x, y, width, height = box
    return image[y : y + height, x : x + width]


def with_margin(boxes, margin):
    return boxes + np.array([-margin, -margin, 2 * margin, 2 * margin])


def count_coins(found):
    """How many coins are found, and how many other things. Boxes of one size cannot fit all."""
    centres = found.boxes[:, None, :2] + found.boxes[:, None, 2:] / 2
    offsets = (centres - COINS[:, :2] - COINS[:, 2:] / 2) / COINS[:, 2:]
    coins = int((np.linalg.norm(offsets, axis=2) <= 0.25).any(axis=0).sum())
    return coins, len(found) - coins


def screen(word="Save", size=(96, 32), font_size=14):
    """A drawn screen, and the boxes of its buttons that show `word` in the usual colours."""
    words = [word, "Open", word, "Sale", "Cancel", "Same", word, "", "Save as", word, "OK", "Help"]
    picture = Image.new("RGB", (4 * (size[0] + 31), 4 * (size[1] + 23)), (240, 240, 240))
    draw, font, boxes = ImageDraw.Draw(picture), ImageFont.load_default(font_size), []
    for index, text in enumerate(words + words[:4]):
        x, y = 13 + index % 4 * (size[0] + 31), 11 + index // 4 * (size[1] + 23)
        colours = np.array([(40, 90, 200), (20, 20, 60), (255, 255, 255)])
        fill, outline, ink = map(tuple, colours if index < len(words) else 255 - colours)
        draw.rounded_rectangle((x, y, x + size[0] - 1, y + size[1] - 1), 5, fill, outline)
        draw.text((x + size[0] // 2, y + size[1] // 2), text, ink, font, anchor="mm")
        if text == word and index < len(words):
            boxes.append((x, y, *size))
    return np.array(picture), np.array(boxes)


def radar_chips(rng, classes=4, views=24, side=32):
    """Sets of bright points in speckle, each seen from angles all round, and their labels."""
    places = np.random.default_rng(1).uniform(-0.28, 0.28, (classes, 12, 2)) @ [side, side * 1j]
    y, x = np.indices((side, side)) - side / 2
    labels = np.repeat(np.arange(classes), views)
    turns = np.exp(2j * np.pi * (np.arange(len(labels)) + rng.random(len(labels)) / 2) / views)
    distances = abs(x + 1j * y - (places[labels] * turns[:, None])[..., None, None])
    brightness = 15 + 150 * np.exp(-(distances**2) / 2).sum(axis=1)
    return (brightness * rng.gamma(8, 1 / 8, brightness.shape)).astype("f4"), labels


def portraits(rng, classes=10, views=4, first=0, side=50):
    """scikit-image's faces as one class each, turned and moved a little, and their labels."""
    faces = [ndimage.zoom(face, side / 25) for face in 255 * data.lfw_subset()[first:][:classes]]
    labels = np.repeat(np.arange(classes), views)

    def view(face):
        turned = ndimage.rotate(face, rng.uniform(-6, 6), reshape=False, mode="nearest")
        moved = ndimage.shift(turned, rng.uniform(-1, 1, 2), mode="nearest")
        return (moved + rng.normal(0, 3, face.shape)).clip(0, 255).astype("u1")

    return np.array([view(faces[label]) for label in labels]), labels


def quadratic_chips(rng, count, side=16):
    """Smooth fields with a little noise, of which every second holds one of three shapes."""
    fields = ndimage.gaussian_filter(rng.normal(size=(count, side + 8, side + 8)), (0, 1.5, 1.5))
    chips = 3 * fields[:, 4:-4, 4:-4] + rng.normal(0, 0.05, (count, side, side))
    y, x = np.indices((side, side)) - side / 2
    for chip in chips[::2]:
        (down, across), (high, wide) = rng.normal(0, 0.7, 2), rng.choice([(2, 4), (4, 2), (3, 3)])
        chip += 1.5 * ((abs(y - down) < high * side / 16) & (abs(x - across) < wide * side / 16))
    return chips, np.arange(count) % 2 == 0


def faint_spots(rng, count, shape=(160, 200)):
    """Clouds of any contrast with a skyline and noise, a faint spot in each, and their boxes."""
    y, x = np.indices(shape)
    scenes, boxes = [], []
    for _ in range(count):
        fine, coarse = (ndimage.gaussian_filter(rng.normal(size=shape), s) for s in (1.2, 8))
        skyline = 3 * (y > 0.8 * shape[0] + rng.uniform(-0.1, 0.1) * x)
        scene = 0.3 * fine / fine.std() + 4 * coarse / coarse.std() + skyline
        (row, column), width = rng.uniform(10, np.subtract(shape, 10)), rng.uniform(0.7, 1.5)
        scene += rng.uniform(3, 6) * np.exp(-((y - row) ** 2 + (x - column) ** 2) / 2 / width**2)
        scenes.append(100 + rng.uniform(1, 8) * (scene + rng.normal(0, 0.1, shape)))
        side = round(3 * width)
        boxes.append([[round(column + 0.5 - side / 2), round(row + 0.5 - side / 2), side, side]])
    return scenes, boxes


def cutout(kind, side=64):
    """An object of irregular outline as grey levels, and its mask."""
    y, x = np.indices((side, side)) - (side - 1) / 2
    radius, angle = np.hypot(y, x) / (side / 2), np.arctan2(y, x)
    star = radius < 0.58 + 0.27 * np.sin(5 * angle) + 0.1 * np.cos(2 * angle + 1)
    horse = np.pad(ndimage.zoom(1.0 - data.horse(), (side - 4) / np.array([328, 400]), order=1), 2)
    key = (abs(np.hypot(y, x + side / 4) - side / 6) < side / 16) | (
        (x > -side / 10) & (x < side / 2 - 2) & (y > -3) & (y < 3 + 8 * (x % 12 < 5) * (x > 6))
    )
    photograph = np.array(Image.fromarray(data.astronaut()[60:190, 160:290, 1]).resize((side,) * 2))
    return {
        "star": (photograph, star),
        "horse": (data.moon()[80 : 80 + side, 60 : 60 + side], horse > 0.5),
        "key": (140 + 1.5 * y - 0.5 * x, key),
        "silhouette": (np.full((side, side), 20), horse > 0.5),
        "icon": (np.where((abs(y) < 4) | (abs(x - 3) < 2), 230, 70), star),
    }[kind]


def photographs():
    """Grey pictures of about 0.25 megapixels each, for objects to lie on."""
    names = ["camera", "coffee", "gravel", "chelsea", "brick", "rocket", "grass"]
    return [np.array(Image.fromarray(getattr(data, name)()).convert("L")) for name in names]


def lay(rng, thing, ground, corners, variation=0.0, noise=2.0):
    """A scene with the thing at each (x, y), turned, scaled and lit anew, and their masks."""
    scene, masks = ground.astype(float), []
    for x, y in corners:
        turn = np.exp(variation * complex(rng.uniform(-0.06, 0.06), rng.uniform(-0.09, 0.09)))
        matrix = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        centre = (np.array(thing[1].shape) - 1) / 2
        pixels, alpha = (
            ndimage.affine_transform(
                1.0 * one, matrix, centre - matrix @ centre, order=1, mode=mode
            )
            for one, mode in zip(thing, ("nearest", "constant"), strict=True)
        )
        place = cut(scene, (x, y, *alpha.shape[::-1]))
        place += alpha * (pixels * rng.uniform(0.8, 1.1) - place)
        masks.append(alpha > 0.5)
    return (scene + rng.normal(0, noise, scene.shape)).clip(0, 255).round().astype("u1"), masks
