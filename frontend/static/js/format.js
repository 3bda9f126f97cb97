/** Numbers for people. Rounding happens here and nowhere earlier. */

export const MISSING = "–";

/** @param {number | null} value @param {number} [decimals] Negative rounds to tens, hundreds and so on. */
export function fixed(value, decimals = 0) {
  if (value == null || !Number.isFinite(value)) return MISSING;
  const rounded = decimals < 0 ? Math.round(value / 10 ** -decimals) * 10 ** -decimals : value;
  const [whole, fraction] = Math.abs(rounded).toFixed(Math.max(0, decimals)).split(".");
  // Thin spaces group digits, as the SI brochure asks: a comma would read as a decimal sign in half the world.
  const grouped = whole.length > 4 ? whole.replace(/\B(?=(\d{3})+$)/g, "\u202f") : whole;
  const text = fraction ? `${grouped}.${fraction}` : grouped;
  return rounded < 0 && /[1-9]/.test(text) ? `−${text}` : text;
}

/** The decimals that show `digits` significant digits of a value. @param {number} value @param {number} digits */
const decimalsOf = (value, digits) => digits - 1 - Number((value || 1).toExponential(digits - 1).split("e")[1]);

/** @param {number | null} value */
export const significant = (value, digits = 3) => fixed(value, Math.max(0, decimalsOf(value, digits)));

/**
 * The decimals of a value whose uncertainty `u` is shown to two digits. A huge `u` never rounds a size to zero.
 * @param {number} value
 * @param {number | null} u
 */
export function decimalsFor(value, u) {
  if (!u) return Math.max(0, decimalsOf(value, 3));
  return Math.max(Math.min(6, decimalsOf(u, 2)), Math.min(0, decimalsOf(value, 1)));
}

/** @param {string} text @param {string} unit */
export const withUnit = (text, unit) => (unit && text !== MISSING ? `${text}\u00a0${unit}` : text);

/** "104.2 ± 3.1 nm". @param {number} value @param {number | null} u */
export function plusMinus(value, u, unit = "") {
  const decimals = decimalsFor(value, u);
  return withUnit(u == null ? fixed(value, decimals) : `${fixed(value, decimals)} ± ${fixed(u, decimals)}`, unit);
}

/**
 * An estimate of the API as texts, all rounded to its uncertainty. With the unit "%", fractions become percentages,
 * with one decimal at most but for `u`.
 * @param {{ value: number, u: number | null, interval_95: [number, number] | null } | null} estimate
 */
export function estimateTexts(estimate, unit = "") {
  if (estimate?.value == null) return { value: MISSING, u: MISSING, interval: MISSING };
  const scale = unit === "%" ? 100 : 1;
  const decimals = decimalsFor(estimate.value * scale, estimate.u * scale);
  const exact = (number, places) => fixed(number == null ? null : number * scale, places);
  const text = (number) => exact(number, unit === "%" ? Math.min(1, decimals) : decimals);
  return {
    value: withUnit(text(estimate.value), unit),
    u: withUnit(exact(estimate.u, decimals), unit),
    interval: estimate.interval_95 ? withUnit(estimate.interval_95.map(text).join(" to "), unit) : MISSING,
  };
}

/** @param {number | null} fraction */
export const percent = (fraction, decimals = 0) => withUnit(fixed(fraction == null ? null : fraction * 100, decimals), "%");

/** "1 image", "12 images". @param {number} count @param {string} noun */
export const plural = (count, noun) => `${fixed(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The first few of a list that may be long. @param {string[]} names */
export const someOf = (names) => names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${fixed(names.length - 5)} more` : "");

/** @param {string} iso */
export const dateTime = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
