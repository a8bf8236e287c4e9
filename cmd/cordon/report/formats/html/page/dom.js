// Builds elements and words. Strings only ever become text nodes, never markup.
'use strict';

const byId = (id) => document.getElementById(id);

// make('span.muted', child...). Children may be nested in arrays; falsy ones are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(' ');
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function button(selector, label, onClick) {
  const element = make(selector, label);
  element.addEventListener('click', onClick);
  return element;
}

// Its body is built when it first opens.
function folded(selector, summary, makeBody, open = false) {
  const details = make(selector, make('summary', summary));
  const build = () => {
    if (details.open && details.children.length === 1) details.append(make('div', makeBody()));
  };
  details.addEventListener('toggle', build);
  details.open = open;
  build();
  return details;
}

const badge = (kind, label = kind) => make(`span.badge.${kind}`, label);
const joined = (...parts) => parts.filter(Boolean).join(' · ');
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const grouped = new Intl.NumberFormat('en-US').format;
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
const readableDate = (timestamp) => `${timestamp.slice(0, 10)} ${timestamp.slice(11, 16)} UTC`;
const firstLine = (text = '') => text.split('\n', 1)[0];

function readable(seconds) {
  if (seconds === undefined) return '';
  if (seconds < 0.001) return '<1 ms';
  if (seconds < 1) return `${Math.floor(seconds * 1000)} ms`;
  if (seconds < 60) return `${Math.floor(seconds * 10) / 10} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}
