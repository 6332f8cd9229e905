"""Lesson 12's interactive must show the steps that the tracker really takes."""

import numpy as np
import pytest

import acl_mini as am
from acl_mini.course.lessons.lucas_kanade.search import estimates
from tests.flow_scenes import waves
from tests.support import assert_same


@pytest.mark.parametrize("levels", [1, 2])
def test_the_replay_visits_each_level_and_ends_where_the_tracker_does(levels):
    frames, point = (waves(64, 64), waves(64, 64, 3.25, -1)), np.float32([30, 32])
    steps = list(estimates(*(am.gaussian_pyramid(frame, levels) for frame in frames), point))
    assert {level for level, _ in steps} == set(range(levels))
    assert len(steps) > levels
    assert_same(steps[-1][1], am.track_points(*frames, [point], levels=levels).points[0])
