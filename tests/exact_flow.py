"""The tracker's arithmetic, one pixel at a time, in Python's integers and float32 scalars."""

import math
from fractions import Fraction

import numpy as np

f32 = np.float32


def pixel(image, x, y):
    return image[min(max(y, 0), len(image) - 1)][min(max(x, 0), len(image[0]) - 1)]


def scharr(image):
    taps = [(-1, 3), (0, 10), (1, 3)]
    rows, columns = range(len(image)), range(len(image[0]))

    def across(x, y):
        return sum(w * (pixel(image, x + 1, y + k) - pixel(image, x - 1, y + k)) for k, w in taps)

    def down(x, y):
        return sum(w * (pixel(image, x + k, y + 1) - pixel(image, x + k, y - 1)) for k, w in taps)

    return [[[slope(x, y) for x in columns] for y in rows] for slope in (across, down)]


def halve(image):
    taps = [(-2, 1), (-1, 4), (0, 6), (1, 4), (2, 1)]
    rows, columns = (range(1 - n % 2, n, 2) for n in (len(image), len(image[0])))

    def blurred(x, y):
        return sum(v * w * pixel(image, x + i, y + j) for i, v in taps for j, w in taps) // 256

    return [[blurred(x, y) for x in columns] for y in rows]


def inside(image, x, y, size, edges):
    width, height, r = len(image[0]), len(image), size // 2
    if not (math.isfinite(x) and math.isfinite(y)):
        return False
    if edges == "extend":
        return 0 <= x <= width - 1 and 0 <= y <= height - 1
    return r <= math.floor(x) < width - 1 - r and r <= math.floor(y) < height - 1 - r


def weights(x, y):
    a, b = f32(x) - f32(math.floor(x)), f32(y) - f32(math.floor(y))
    shares = [(1 - a) * (1 - b), a * (1 - b), (1 - a) * b]
    three = [math.floor(Fraction(float(share)) * 2**14 + Fraction(1, 2)) for share in shares]
    return [*three, 2**14 - sum(three)]


def window(image, x, y, size, is_gradient=False):
    """The samples around (x, y), row by row, in one list."""
    mixture = list(zip(weights(x, y), [(0, 0), (1, 0), (0, 1), (1, 1)], strict=True))
    step = 2**14 if is_gradient else 2**9

    def read(column, row):
        on_image = 0 <= row < len(image) and 0 <= column < len(image[0])
        return 0 if is_gradient and not on_image else pixel(image, column, row)

    rows, columns = (
        range(math.floor(z) - size // 2, math.floor(z) + size // 2 + 1) for z in (y, x)
    )
    return [
        (sum(w * read(column + i, row + j) for w, (i, j) in mixture) + step // 2) // step
        for row in rows
        for column in columns
    ]


def records(image, gradients, x, y, size, edges):
    if not inside(image, x, y, size, edges):
        return [(0, 0, 0, 0)] * size**2
    ix, iy = (window(gradient, x, y, size, is_gradient=True) for gradient in gradients)
    return list(zip(window(image, x, y, size), ix, iy, [0] * size**2, strict=True))


def scaled(terms):
    return f32(sum(terms)) * f32(2**-20)


def search(new, old_records, x, y, size, iterations, epsilon, edges):
    """One level's search. Returns the position, and why the search ended."""
    a, b, c = (scaled(r[i] * r[j] for r in old_records) for i, j in [(1, 1), (1, 2), (2, 2)])
    determinant = a * c - b * b
    smaller = (a + c - np.sqrt((a - c) * (a - c) + 4 * b * b)) / f32(2 * size * size)
    if smaller < f32(1e-4) or determinant < f32(1e-7):
        return x, y, "flat"
    last = None
    for _ in range(iterations):
        if not inside(new, x, y, size, edges):
            return x, y, "left"
        pairs = list(zip(window(new, x, y, size), old_records, strict=True))
        u, v = (scaled((now - r[0]) * r[i] for now, r in pairs) for i in (1, 2))
        dx, dy = (b * v - c * u) / determinant, (b * u - a * v) / determinant
        x, y = x + dx, y + dy
        if dx * dx + dy * dy <= f32(epsilon):
            return x, y, "settled"
        if last and abs(dx + last[0]) < f32(0.01) and abs(dy + last[1]) < f32(0.01):
            return x - dx / 2, y - dy / 2, "swung"
        last = dx, dy
    return x, y, "tired"


def track(old, new, points, window_size, levels, iterations, epsilon, edges):
    """Each point's position, whether it was found, and why its last search ended."""
    frames = [(old.tolist(), new.tolist())]
    for _ in range(levels - 1):
        frames.append(tuple(map(halve, frames[-1])))
    gradients = [scharr(image) for image, _ in frames]
    results = []
    for point in f32(points):
        x, y = point / 2**levels
        for level in reversed(range(levels)):
            before, after = frames[level]
            kept = records(before, gradients[level], *point / 2**level, window_size, edges)
            x, y, why = search(after, kept, 2 * x, 2 * y, window_size, iterations, epsilon, edges)
        found = why not in ("flat", "left") and inside(after, x, y, 1, "extend")
        results.append(((x, y), found, why))
    positions, found, reasons = zip(*results, strict=True)
    return f32(positions), np.array(found), set(reasons)
