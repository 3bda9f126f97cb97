"""The guided review: the particles most able to move the result, when to stop, and a random audit."""

import zlib

import numpy as np
from scipy.special import pdtrc

from nanometrologia.metrology.budget import Evaluation
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import Distribution
from nanometrologia.metrology.measurands import FERET_MIN
from nanometrologia.metrology.messages import message
from nanometrologia.metrology.sampling import share_variance
from nanometrologia.metrology.summary import Audit, AuditOutcome, Review, ReviewItem

NEGLIGIBLE_SHARE = 0.2
"""Of the median's u. A term this small widens the interval by 2 %."""
AUDIT_SIZE = 20

_SURE = 0.8
_AUDIT_FALSE_ALARMS = 0.05
_LEAST_LOG_SD = 0.1  # among nearly equal particles, every outline would seem to move the distribution


def review(census: Census, median: Evaluation | None, limit: int) -> Review:
    decided, (of_class, of_outline) = census.column("decided"), _expected_moves(census)
    priorities = of_class + of_outline
    waiting = np.flatnonzero(census.eligible & ~decided)
    waiting = waiting[np.argsort(-priorities[waiting], kind="stable")]

    def items(rows: np.ndarray, reasons: np.ndarray) -> list[ReviewItem]:
        columns = census.identities(rows)
        columns["particle_class"] = columns.pop("class")
        arrays = {
            "p_fully_imaged": census.p_fully_imaged[rows],
            "feret_min_nm": census.values[rows, FERET_MIN],
            "priority": priorities[rows],
            "reason": reasons,
            "done": decided[rows],
        }
        columns |= {name: array.tolist() for name, array in arrays.items()}
        return [ReviewItem(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]

    u = median.estimate.u if median else None
    if median and u:
        left, share = _decisions_left(census, waiting, median.reviewable_u / u), min(median.reviewable_u / u, 1)
    else:
        left, share = len(waiting), 0.0
    narrowing = 100 * (1 - float(np.sqrt(1 - share**2)))
    said = message("review_more", decisions=left) if left else message("review_enough", percent=narrowing)
    queue, audited = waiting[:limit], _audited(census)
    return Review(
        queue=items(queue, np.where(of_class[queue] >= of_outline[queue], "class", "outline")),
        reviewed=int(decided.sum()),
        remaining=len(waiting),
        enough=left == 0,
        decisions_left=left,
        reviewable_u_nm=median.reviewable_u if median else None,
        u_nm=u,
        message=said if waiting.size else message("review_complete"),
        audit=_audit(census, audited, items(audited, np.full(len(audited), "audit"))),
    )


def _expected_moves(census: Census) -> tuple[np.ndarray, np.ndarray]:
    """How far deciding each class, and correcting each outline, is expected to move the distribution.

    The unit is one particle added or removed. That is worth the mean gap between two particles, 1.13 standard
    deviations, where an outline's normal error is worth 0.8 times its own.
    """
    p, rows = census.p_countable, census.counted
    spread = Distribution(census.values[rows, FERET_MIN], census.weights[rows]).log_sd if rows.size else 0
    errors = np.hypot(census.column("error_mean", FERET_MIN), census.column("error_sd", FERET_MIN))
    of_outline = p * errors * ~census.column("edited") / (np.sqrt(2) * max(spread, _LEAST_LOG_SD))
    return census.edge_weights * 2 * share_variance(p), census.edge_weights * of_outline


def _decisions_left(census: Census, waiting: np.ndarray, reviewable_share: float) -> int:
    """Until the doubt about the classes still waiting is negligible beside the median's uncertainty."""
    doubts = census.edge_weights[waiting] ** 2 * share_variance(census.p_countable[waiting])
    remaining = reviewable_share**2 * np.cumsum(doubts[::-1]) / max(doubts.sum(), 1e-12)
    return int((remaining > NEGLIGIBLE_SHARE**2 * (1 - reviewable_share**2 + remaining)).sum())


def _audited(census: Census) -> np.ndarray:
    """Among those that the model is sure of. A particle's lot is its own, so no decision changes the draw."""
    p = census.column("model_p_fully_imaged")
    rows = np.flatnonzero(census.eligible & (np.maximum(p, 1 - p) >= _SURE))
    seeds = census.each(np.array([zlib.crc32(image.checksum.encode()) for image in census.images], np.uint64))
    lots = (seeds << np.uint64(32) | census.column("ids").astype(np.uint64))[rows]
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's mixing
        lots = (lots ^ lots >> np.uint64(shift)) * np.uint64(factor)
    return np.sort(rows[lots.argsort(kind="stable")[:AUDIT_SIZE]])


def _audit(census: Census, rows: np.ndarray, items: list[ReviewItem]) -> Audit:
    checked = rows[census.column("decided")[rows]]
    model = census.column("model_p_fully_imaged")[checked]
    disagreed = int(((model >= 0.5) != (census.p_fully_imaged[checked] >= 0.5)).sum())
    expected = float(np.minimum(model, 1 - model).sum())
    # One disagreement may be the person's own slip.
    surprising = disagreed > 1 and pdtrc(disagreed - 1, expected) < _AUDIT_FALSE_ALARMS
    outcome: AuditOutcome = "failed" if surprising else "passed"
    said = message(f"audit_{outcome}", checked=len(checked), disagreed=disagreed, expected=expected)
    if left := len(rows) - len(checked):
        outcome, said = "pending", message("audit_pending", left=left, total=len(rows))
    return Audit(
        items=items, checked=len(checked), disagreed=disagreed, expected=expected, outcome=outcome, message=said
    )
