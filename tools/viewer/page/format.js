// Numbers and names as the page spells them.

/** @param {number | bigint} count */
export const whole = (count) => count.toLocaleString('en-US');

/**
 * @param {number | bigint} count
 * @param {string} one
 * @param {string} several
 */
export const counted = (count, one, several = `${one}s`) => `${whole(count)} ${Number(count) === 1 ? one : several}`;

/**
 * @param {number | null} value
 * @param {number} digits The significant ones, unless it is a whole number.
 */
export function real(value, digits = 4) {
  if (value === null || !Number.isFinite(value)) {
    return '–';
  }
  const size = Math.abs(value);
  if (size >= 1e12 || (size < 1e-3 && size !== 0)) {
    return Number(value.toPrecision(digits)).toExponential();
  }
  return Number.isInteger(value) || size >= 10 ** Math.max(digits - 1, 2)
    ? whole(Math.round(value) || 0)
    : value.toLocaleString('en-US', { maximumSignificantDigits: digits });
}

/**
 * An end of a range, with enough digits to tell it from the other.
 * @param {number} value
 * @param {number[]} range
 */
export function within(value, [low, high]) {
  const shared = high > low ? Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low)) : 0;
  const digits = Math.min(15, 3 + Math.max(0, Math.floor(shared)));
  const isLarge = Math.abs(value) >= 1e6 && Math.abs(value) < 1e12 && digits === 3;
  return isLarge
    ? value.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 3 })
    : real(value, digits);
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1) {
    return `${real(seconds, 3)} s`;
  }
  return seconds >= 1e-3 ? `${real(seconds * 1e3, 3)} ms` : `${real(seconds * 1e6, 3)} µs`;
}

/**
 * A mark on an axis, with enough digits to tell it from the next.
 * @param {number} value
 * @param {number} gap
 */
export function tick(value, gap) {
  if (Math.abs(value) < gap / 1e6) {
    return '0';
  }
  const digits = Math.min(15, Math.max(1, Math.ceil(Math.log10(Math.abs(value) / gap)) + 2));
  const [unit, letter] = /** @type {const} */ ([
    [1e9, 'G'],
    [1e6, 'M'],
    [1e3, 'k'],
  ]).find(
    ([size]) =>
      Math.abs(value) >= size &&
      gap >= size / 10 &&
      (value % 1e3 === 0 || Math.abs(value) >= 1e5) &&
      Math.abs(value) < size * 1e3,
  ) ?? [1, ''];
  return real(value / unit, digits) + letter;
}

/**
 * Spells the types in a text as a programmer would: a compiler's `ns::A<B<2ul> >` is `A<B<2>>`. Quotations stay.
 * @param {string} text
 */
export function asWritten(text) {
  const noise = /("[^"]*")|(?:\w+|\(anonymous namespace\))::|(?<=>) (?=>)|(?<=\b\d+)(?:ul|u|l)(?=[,>])/g;
  return text.replace(noise, (_, quoted) => quoted ?? '');
}
