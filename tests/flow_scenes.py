"""Pairs of frames whose true motion is known, for the tracker's tests and its benchmark.

`python -m tests.flow_scenes` prints the accuracy figures of docs/kernels/tracker.md.
"""

import functools
from typing import NamedTuple

import numpy as np

import acl_mini as am


class Scene(NamedTuple):
    old: np.ndarray
    new: np.ndarray
    points: np.ndarray
    truth: np.ndarray  # not finite where it is unknown

    def score(self, points, found):
        """The median error and the count within a pixel. A lost point's error is infinite."""
        last = np.array(self.old.shape[::-1]) - 1
        known = ((self.truth >= 0) & (self.truth <= last)).all(axis=1)
        errors = np.where(found, np.hypot(*(points - self.truth).T), np.inf)[known]
        return float(np.median(errors)), int((errors < 1).sum())

    def opencv(self, levels):
        """OpenCV's points and `found`, with the same settings as our defaults."""
        import cv2

        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.01**0.5)
        points, found, _ = cv2.calcOpticalFlowPyrLK(
            *self[:3], None, winSize=(21, 21), maxLevel=levels - 1, criteria=criteria
        )
        return points, found[:, 0] == 1


def grey(image):
    import cv2

    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def corners(image, count, spacing=7):
    import cv2

    return cv2.goodFeaturesToTrack(image, count, 0.01, spacing)[:, 0]


@functools.cache
def motorcycle():
    """1,000 corners of a stereo pair, which move left by their measured disparity."""
    import skimage.data

    left, right, disparity = skimage.data.stereo_motorcycle()
    points = corners(grey(left), 1000)
    x, y = points.T.astype(int)
    return Scene(grey(left), grey(right), points, np.stack([x - disparity[y, x], y], axis=1))


@functools.cache
def moved_photo(name, dx, dy, count=500, spacing=7):
    """A photograph and a moved copy. Both are cropped, so that real pixels enter at the edges."""
    import cv2
    import skimage.data

    old = grey(getattr(skimage.data, name)())
    new = cv2.warpAffine(old, np.float32([[1, 0, dx], [0, 1, dy]]), old.shape[::-1])
    old, new = (image[16:-16, 16:-16].copy() for image in (old, new))
    points = corners(old, count, spacing)
    return Scene(old, new, points, points + np.array([dx, dy]))


def waves(height, width, dx=0.0, dy=0.0):
    """A small smooth texture, moved by (dx, dy)."""
    y, x = np.mgrid[:height, :width] - np.array([dy, dx])[:, None, None]
    ripples = np.sin(0.35 * x + 0.1 * y) + np.sin(0.3 * y - 0.12 * x) + np.sin(0.11 * (x + y))
    return np.rint(128 + 40 * ripples).astype(np.uint8)


MOVEMENTS = [(0.25, 0), (0.5, -0.25), (3.25, -1.75), (-6.375, -9.25)]
# How to make each scene, and how many levels to use on it.
SCENES = {"motorcycle": (motorcycle, 5)} | {
    f"{name}{movement}": (functools.partial(moved_photo, name, *movement), 3)
    for name in ("camera", "brick", "astronaut")
    for movement in MOVEMENTS
}


if __name__ == "__main__":
    print('scene | "skip" | "extend" | OpenCV: median error, points within a pixel')
    for name, (make, levels) in SCENES.items():
        scene = make()
        ours = [am.track_points(*scene[:3], levels=levels, edges=e) for e in ("skip", "extend")]
        scores = [scene.score(*tracks) for tracks in (*ours, scene.opencv(levels))]
        print(name, *(f"{median:.4f}, {close}" for median, close in scores), sep=" | ")
