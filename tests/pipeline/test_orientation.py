import numpy as np
import pytest

from nanometrologia.pipeline.orientation import standard_orientation


@pytest.mark.parametrize("shape", [(5, 8), (7, 7)])
def test_all_eight_copies_of_a_picture_look_alike_and_points_follow_their_pixels(shape):
    picture = np.random.default_rng(0).random(shape)
    standard = standard_orientation(picture).of_pixels(picture)
    for copy in (np.rot90(side, turns) for side in (picture, picture.T) for turns in range(4)):
        orientation = standard_orientation(copy)
        assert np.array_equal(orientation.of_pixels(copy), standard)
        centre = np.array([1.5, 3.5])
        x, y = orientation.of_points(centre).astype(int)
        assert standard[y, x] == copy[3, 1]
        assert np.array_equal(orientation.undone(orientation.of_points(centre)), centre)
