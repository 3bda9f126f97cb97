/** Fields for numbers. They take a decimal comma, which a browser's own number field may drop: 1,5 would become 15. */
import { h } from "../js/dom.js";

const DECIMAL = String.raw`\s*(?![1-9]\d{0,2},\d{3}\s*$)(\d+([.,]\d*)?|[.,]\d+)\s*`;
const ADVICE = "A number such as 1.5 or 1,5, with no thousands separator";

/** @param {Record<string, any>} attributes */
export const decimalInput = (attributes) => h("input", { inputmode: "decimal", pattern: DECIMAL, title: ADVICE, autocomplete: "off", ...attributes });

/** @param {string} text What a valid field holds. */
export const parseDecimal = (text) => (text.trim() ? Number(text.replace(",", ".")) : null);

/** A product without the noise of binary fractions: 0.07 × 100 is 7. @param {number | null} value @param {number} factor */
export const scaled = (value, factor) => (value == null ? null : Number((value * factor).toPrecision(12)));
