"""The detector's boxes, as rows of left, top, right, bottom and score."""

import cv2
import numpy as np
import shapely

LEAST_VOTING_IOU = 0.8
SAME_IOU = 0.65


def sides(boxes: np.ndarray) -> np.ndarray:
    return np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:4]) / 2


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (np.minimum(first[:, 2:4], second[:, 2:4]) - np.maximum(first[:, :2], second[:, :2])).clip(0).prod(axis=1)


def merged(boxes: np.ndarray) -> np.ndarray:
    """One box for each cluster: its best, moved to the mean of those that overlap it.

    Which of a particle's boxes scores best is a matter of chance, but their mean hardly moves with a little noise.
    For one tile's boxes only: the time grows with the square of their number.
    """
    if not len(boxes):
        return boxes
    pairs = shapely.STRtree(shapely.points(centres(boxes))).query(shapely.box(*boxes[:, :4].T))
    own, other = boxes[pairs]
    shared = shared_areas(own, other)
    votes = other[:, 4] * (shared / (sides(own) ** 2 + sides(other) ** 2 - shared) - LEAST_VOTING_IOU).clip(0)
    starts = np.searchsorted(pairs[0], np.arange(len(boxes)))
    means = np.add.reduceat(other[:, :4] * votes[:, None], starts) / np.add.reduceat(votes, starts)[:, None]
    kept = cv2.dnn.NMSBoxes(np.column_stack([means[:, :2], means[:, 2:] - means[:, :2]]), boxes[:, 4], 0, SAME_IOU)
    return np.column_stack([means, boxes[:, 4]])[kept]
