"""A result's numbers as tables of rounded text, for the report and the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from nanometrologia.exports.report.words import UNKNOWN, Words
from nanometrologia.metrology import TERMS, UNITS, Estimate, Measurand, Summary

_FACTORS = {"%": 100, "µm²": 1e-6}
"""To the units that are shown but not stored."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    """The others hold numbers."""
    strong: Sequence[int] = ()
    """The rows to stress."""


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Shown:
    """An estimate as text, all to the same decimal place."""

    value: str
    u: str
    interval: str
    k: str


def percent(fraction: float | None) -> float | None:
    return None if fraction is None else 100 * fraction


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


class Results:
    def __init__(self, summary: Summary, words: Words) -> None:
        self._summary, self._words = summary, words

    def counted(self) -> str:
        counts = self._summary.counts
        return self._words(
            "result.counted",
            counted=counts.counted,
            detected=counts.detected,
            images=counts.images,
            equivalent=int(counts.counted_equivalent),
        )

    def headline(self) -> list[Figure]:
        words, statistics = self._words, self._summary.statistics

        def figure(label: str, estimate: Estimate, unit: str) -> Figure:
            if estimate.value is None:
                return Figure(words(label), UNKNOWN, [words("result.too_few")])
            shown = self._shown(estimate, unit)
            details = [words("result.interval", interval=shown.interval, unit=unit)]
            if estimate.u:
                details.append(words("result.u", u=shown.u, unit=unit, k=shown.k))
            return Figure(words(label), f"{shown.value} {unit}", details)

        return [
            figure("result.median", statistics.feret_min_nm.d50, "nm"),
            figure("result.fraction", statistics.fraction_below_100nm, "%"),
            figure("result.median_ecd", statistics.ecd_nm.d50, "nm"),
        ]

    def statistics(self, measurands: Iterable[Measurand]) -> Table:
        words, strong = self._words, []
        rows: list[list[str]] = []
        for measurand in measurands:
            label = with_unit(words(f"measurands.{measurand}"), UNITS[measurand])
            for statistic, estimate in getattr(self._summary.statistics, measurand):
                shown = self._shown(estimate)
                if statistic == "d50":
                    strong.append(len(rows))
                rows.append([label, words(f"statistics.{statistic}"), shown.value, shown.u, shown.interval, shown.k])
                label = ""
        return self._table("sizes", rows, text_columns=2, strong=strong)

    def other_statistics(self, measurands: Iterable[Measurand]) -> Table:
        rows = []
        for measurand in measurands:
            statistics, unit = getattr(self._summary.statistics, measurand), UNITS[measurand]
            if unit == "nm²" and (statistics.d50.value or 0) >= 1e6:
                unit = "µm²"
            shown = [self._shown(estimate, unit) for _, estimate in statistics]
            label = with_unit(self._words(f"measurands.{measurand}"), unit)
            rows.append([label, *(f"{one.value} ± {one.u}" for one in shown)])
        return self._table("others", rows)

    def budget(self) -> Table:
        words, statistics = self._words, self._summary.statistics
        estimates = [
            (statistics.feret_min_nm.d50, 1),
            (statistics.fraction_below_100nm, 100),
            (statistics.ecd_nm.d50, 1),
        ]
        rows = []
        for term in TERMS:
            row = [words(f"terms.{term}")]
            for estimate, factor in estimates:
                if (u := estimate.budget[term]) is None:
                    row += [words("result.not_evaluated"), ""]
                else:
                    share = words.number(percent(estimate.shares[term]), ".0f")
                    largest = max(other or 0 for other in estimate.budget.values())
                    row += [words.rounded(u * factor, largest * factor), share]
            rows.append(row)
        totals = [self._shown(estimate, "%" if factor == 100 else "") for estimate, factor in estimates]
        rows.append([words("result.combined"), *(cell for total in totals for cell in (total.u, ""))])
        return self._table("budget", rows, strong=[len(TERMS)])

    def rules(self) -> Table:
        words, statistics, rules = self._words, self._summary.statistics, self._summary.counting_rules
        sizes, fraction = statistics.feret_min_nm, statistics.fraction_below_100nm
        rows = [
            [
                words(f"counting_rules.{rule.rule}") + (f" ({words('result.used')})" if rule.chosen else ""),
                str(rule.counted),
                words.rounded(rule.d10, sizes.d10.u),
                words.rounded(rule.d50, sizes.d50.u),
                words.rounded(rule.d90, sizes.d90.u),
                words.rounded(percent(rule.fraction_below_100nm), percent(fraction.u)),
            ]
            for rule in rules
        ]
        return self._table("rules", rows, strong=[number for number, rule in enumerate(rules) if rule.chosen])

    def tally(self) -> Table:
        words, counts = self._words, self._summary.counts
        rows = [
            [words("result.detected"), str(counts.detected)],
            *([f"− {words(f'statuses.{status}')}", str(count)] for status, count in counts.excluded.items() if count),
            [words("statuses.counted"), str(counts.counted)],
        ]
        table = self._table("tally", rows, strong=[0, len(rows) - 1], under_10_px=counts.under_10_px)
        if (equivalent := int(counts.counted_equivalent)) == counts.counted:
            return table
        is_whole = any(rule.chosen and rule.rule == "whole_outline" for rule in self._summary.counting_rules)
        partly = words(
            "tally.partly_whole" if is_whole else "tally.partly", counted=counts.counted, equivalent=equivalent
        )
        return replace(table, note=f"{partly} {table.note}")

    def fits(self) -> Table:
        words, fits = self._words, self._summary.fits
        rows = [
            [
                words(f"families.{fit.family}"),
                "; ".join(words(f"parameters.{name}", value=value) for name, value in fit.parameters.items()),
                words.number(fit.ks_distance, ".3f"),
                words.number(fit.anderson_darling, ".2f"),
                words("result.fit_kept" if fit.acceptable else "result.fit_rejected"),
            ]
            for fit in fits
        ]
        return self._table("fits", rows, text_columns=2, strong=[number for number, fit in enumerate(fits) if fit.best])

    def _table(
        self, name: str, rows: list[list[str]], text_columns: int = 1, strong: Sequence[int] = (), **values: object
    ) -> Table:
        words = self._words
        header = words.section(name)["header"]
        return Table(words(f"{name}.title"), header, rows, words(f"{name}.note", **values), text_columns, strong)

    def _shown(self, estimate: Estimate, unit: str = "") -> _Shown:
        words, factor = self._words, _FACTORS.get(unit, 1)

        def text(number: float | None) -> str:
            return words.rounded(None if number is None else number * factor, (estimate.u or 0) * factor)

        low, high = estimate.interval_95 or (None, None)
        interval = UNKNOWN if low is None else words("format.range", low=text(low), high=text(high))
        return _Shown(text(estimate.value), text(estimate.u), interval, words.number(estimate.k, ".2f"))
