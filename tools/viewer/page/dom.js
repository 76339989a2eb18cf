// Elements are built from text nodes alone, so nothing that a model names can become markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function control(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) {
    throw new Error(`the page lacks ${id}`);
  }
  return found;
}

/** @param {string} id */
export const byId = (id) => control(id, HTMLElement);

/**
 * @param {string} tag A name, and then classes after dots.
 * @param {Record<string, string>} attributes
 * @param {...(Node | string | false)} children
 */
export function element(tag, attributes, ...children) {
  const [name, ...classes] = tag.split('.');
  const made = document.createElement(name);
  classes.forEach((each) => made.classList.add(each));
  Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
  made.append(...children.filter((child) => child !== false));
  return made;
}

/**
 * Gives `parent` these children, and changes only what differs, so that focus, selection and scrolling survive.
 * @param {Node} parent
 * @param {(Node | false)[]} children
 */
export function render(parent, children) {
  const wanted = children.filter((child) => child !== false);
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.appendChild(fresh);
    } else if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName) {
      old
        .getAttributeNames()
        .filter((name) => !fresh.hasAttribute(name))
        .forEach((name) => old.removeAttribute(name));
      [...fresh.attributes].forEach(
        ({ name, value }) => old.getAttribute(name) === value || old.setAttribute(name, value),
      );
      render(old, [...fresh.childNodes]);
    } else if (!old.isEqualNode(fresh)) {
      old.replaceWith(fresh);
    }
  });
  [...parent.childNodes].slice(wanted.length).forEach((child) => child.remove());
}

/**
 * Hides the element if there is no text.
 * @param {string} id
 * @param {string} text
 */
export function showText(id, text) {
  const target = byId(id);
  if (target.textContent !== text) {
    target.textContent = text;
  }
  target.hidden = text === '';
}

/** @param {string} text */
export const hint = (text) => element('p.hint', {}, text);

/**
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 * @param {string} tag
 */
export function table(headings, rows, tag = 'table') {
  const head = element('tr', {}, ...headings.map((text) => element('th', {}, text)));
  const body = rows.map((cells) => element('tr', {}, ...cells.map((cell) => element('td', {}, cell))));
  return element(
    'div.scroll',
    { tabindex: '0' },
    element(tag, {}, element('thead', {}, head), element('tbody', {}, ...body)),
  );
}
