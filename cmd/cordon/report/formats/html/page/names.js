// Shortens a name to its room, and keeps the part that tells it from its neighbours.

const ruler = document.createElement('canvas').getContext('2d');

function sharedStart(name, other = '') {
  let length = 0;
  while (length < name.length && name[length] === other[length]) ++length;
  return length;
}

// The longest `cut(length)` that fits.
function longestFitting(cut, most, width) {
  let low = 1;
  for (let high = most; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    if (ruler.measureText(cut(middle)).width <= width) low = middle;
    else high = middle - 1;
  }
  return low;
}

// Most names differ at their end, so the middle goes first.
function fittedName(name, neighbours, width, font) {
  ruler.font = font;
  if (ruler.measureText(name).width <= width) return name;
  const letters = [...name];
  const part = (from, to) => letters.slice(Math.max(from, 0), to).join('');
  const headOf = (length) => Math.floor(length / 4);
  const tailStart = (length) => letters.length - length + headOf(length);
  const ends = (length) => `${part(0, headOf(length))}…${part(tailStart(length))}`;
  const length = longestFitting(ends, letters.length, width);
  const differsAt = Math.max(...neighbours.map((other) => sharedStart(letters, [...other])), 0);
  if (differsAt < headOf(length) || differsAt >= tailStart(length)) return ends(length);
  const around = (size) => {
    const from = Math.max(differsAt - Math.floor(size / 2), 0);
    return `${from > 0 ? '…' : ''}${part(from, from + size)}…`;
  };
  return around(longestFitting(around, letters.length, width));
}
