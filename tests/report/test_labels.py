import math
import random
from itertools import combinations

import pytest
from support.boxes import overlap

from trimwick.report import labels
from trimwick.report.labels import Box, place_labels, text_width

WIDE, NARROW = Box(44, 25, 794, 425), Box(44, 25, 344, 355)


def crowd(size, spread):
    rng = random.Random(size)
    points = [(60 + rng.random() * spread, 339 - rng.random() * spread) for _ in range(size)]
    return points, [f"prompt-v{number}" for number in range(size)]


@pytest.mark.parametrize(("size", "frame"), [(3, NARROW), (30, NARROW), (30, WIDE), (80, WIDE)])
@pytest.mark.parametrize("spread", [0, 20, 120])
def test_labels_keep_in_the_frame_and_off_each_other_and_the_points(size, frame, spread):
    points, texts = crowd(size, spread)
    boxes = place_labels(points, texts, frame, [((x, y - 30), (x, y + 30)) for x, y in points])
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    for box, text in zip(boxes, texts, strict=True):
        assert box.right - box.left >= text_width(text)
        assert all(frame.nearest(corner) == corner for corner in (box[:2], box[2:]))
        assert not any(overlap(box, Box(x - 7, y - 7, x + 7, y + 7)) for x, y in points)


def test_a_label_with_room_is_beside_its_point():
    points = [(100.0, 100.0), (401.3, 207.7), (778.0, 409.0)]
    boxes = place_labels(points, ["one", "two", "three"], WIDE, [])
    assert all(math.dist(point, box.nearest(point)) <= 14 for point, box in zip(points, boxes, strict=True))


@pytest.mark.parametrize("size", [3, 10, 30])
def test_each_label_takes_a_bounded_number_of_look_ups(size, monkeypatch):
    look_ups, within = [], labels._Sums.within
    monkeypatch.setattr(labels._Sums, "within", lambda *box: look_ups.append(1) or within(*box))
    place_labels(*crowd(size, 20), WIDE, [])
    assert size <= len(look_ups) <= 8 * size
