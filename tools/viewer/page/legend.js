import { css, LACKING_COLOUR, MATCH_COLOUR } from './colours.js';
import { byId, element, render, showText } from './dom.js';
import { counted, real, whole, within } from './format.js';
/** @import { ColourScale, Palette } from './colours.js' */
/** @import { Frame } from './frame.js' */

const MOST_KINDS_LISTED = 10;

/**
 * @param {string} background
 * @param {string} name
 */
export const swatch = (background, name) =>
  element('span', {}, element('i.swatch', { style: `background:${background}` }), ' ', name);

/** @param {ColourScale} scale */
function scaleKey(scale) {
  const stops = Array.from({ length: 18 }, (_, nth) => css(scale.colours[15 * nth]));
  if (scale.isWheel) {
    const wheel = element('i.wheel', { style: `background:conic-gradient(from 90deg,${stops.reverse()})` });
    return element('span', {}, wheel, `direction of ${scale.name}`);
  }
  const [low, high] = scale.range.map((end) => element('span.hint', {}, within(end, scale.range)));
  return element(
    'span',
    {},
    scale.name,
    low,
    element('i.scale', { style: `background:linear-gradient(90deg,${stops})` }),
    high,
  );
}

/**
 * A set of components is named by those that set it apart.
 * @param {Frame['header']['kinds']} kinds
 */
function kindNames(kinds) {
  const isCommon = (/** @type {string} */ name) => kinds.every((kind) => kind.components.includes(name));
  return kinds.map(({ name, components }) => {
    const own = components.filter((component) => !isCommon(component));
    const isNamedByModel = name !== 'Entity' && !name.split('+').every((tag) => components.includes(tag));
    return isNamedByModel || components.length === 0 ? name : (own.length > 0 ? own : components).join(' + ');
  });
}

/**
 * The kinds of the dots that no scale has coloured. One that has several colours shows a few of them.
 * @param {Frame} frame
 * @param {Palette} palette
 */
function kindKeys(frame, palette) {
  /** @type {Set<number>[]} */
  const colours = [];
  for (let dot = 0; dot < frame.count; dot++) {
    if (Number.isNaN(frame.shade(dot)) && (colours[frame.kind(dot)] ??= new Set()).size < 4) {
      colours[frame.kind(dot)].add(palette.dots[dot]);
    }
  }
  if (palette.isChosen) {
    return colours.length > 0 ? [swatch(css(LACKING_COLOUR), 'without it')] : [];
  }
  const names = kindNames(frame.header.kinds);
  const keys = colours.flatMap((set, kind) => [{ name: names[kind] ?? 'others', colours: [...set].map(css) }]);
  keys.sort((a, b) => a.name.localeCompare(b.name));
  const listed = keys
    .slice(0, MOST_KINDS_LISTED)
    .map((key) => swatch(`conic-gradient(${[...key.colours, key.colours[0]]})`, key.name));
  return keys.length > listed.length
    ? [...listed, element('span.hint', {}, `and ${keys.length - listed.length} more`)]
    : listed;
}

/**
 * @param {{frame: Frame, palette: Palette, hasQuery: boolean}} scene
 * @param {string} matches What the marks are of.
 * @param {boolean} isWhole Whether all of the world is in sight.
 */
export function showLegend({ frame, palette, hasQuery }, matches, isWhole) {
  render(byId('legend'), [
    palette.scale !== null && scaleKey(palette.scale),
    ...kindKeys(frame, palette),
    palette.ground !== null && scaleKey(palette.ground),
    hasQuery && swatch(css(MATCH_COLOUR), matches),
  ]);
  const { entities, share } = frame.header;
  const all = counted(entities, 'entity', 'entities');
  const sample = share < 1 ? `, a sample of ${real(100 * share, 2)}%${isWhole ? '' : ' of those in sight'}` : '';
  showText('shown', frame.count === entities ? all : `${whole(frame.count)} of ${all}${sample}`);
}
