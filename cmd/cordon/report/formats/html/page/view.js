// What the reader has asked to see. The URL's fragment holds it, so that links and the Back button work.

const noFilters = { q: '', status: '', bucket: '' };
const noCase = { suite: '', case: '', attempt: '' };  // attempts count from 1
const view = { ...noFilters, order: '', ...noCase };

const orders = new Map([
  ['', (one, other) => one.rank - other.rank],
  ['slowest', (one, other) => (other.seconds ?? -1) - (one.seconds ?? -1)],
  ['declared', () => 0],
]);

function readFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(view)) view[key] = parameters.get(key) ?? '';
  if (!orders.has(view.order)) view.order = '';
}

// The mark on an entry of the browser's history tells going back to it from following a link.
function markVisited(url, { isNewStep = false } = {}) {
  try {
    history[isNewStep ? 'pushState' : 'replaceState']('visited', '', url);
  } catch {
    // A browser may refuse in a sandboxed frame, or while a key repeats. Only the link is lost.
  }
}

const fragmentOfView = () => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
const chosenKinds = () => view.status.split(',').filter((kind) => kindCounts.has(kind));
const isNamedByView = (one) => one.name === view.case && (!view.suite || one.suiteName === view.suite);

function searchTextOf(one) {
  const bucketWords = (bucket) => bucket && [bucket.id, bucket.diagnosis, bucket.place && `in ${bucket.place}`];
  one.searchText ??= [
    one.suiteName,
    one.name,
    one.declared,
    one.tags,
    one.attempts.map(({ cause, message, properties, bucket }) =>
      [cause, message, properties, bucketWords(buckets.get(bucket))]),
  ].flat(Infinity).join('\n').toLowerCase();
  return one.searchText;
}

// 0 if a term is the whole name, 1 if it is the name's last parts, as Totals/1 is of Basket.Totals/1, and else 2.
function distanceFrom(terms, one) {
  const name = one.name.toLowerCase();
  if (terms.includes(name)) return 0;
  return terms.some((term) => name.endsWith(term) && './:'.includes(name.at(-term.length - 1))) ? 1 : 2;
}

function matchingCases() {
  const query = view.q.trim().toLowerCase();
  const words = query.split(/\s+/).filter(Boolean);
  const kinds = chosenKinds();
  const matches = (one) =>
    (kinds.length === 0 || kinds.includes(one.kind)) &&
    (!view.bucket || buckets.get(view.bucket)?.cases.has(one)) &&
    words.every((word) => searchTextOf(one).includes(word));
  const found = cases.filter(matches).sort(orders.get(view.order));
  if (!query) return found;
  const byDistance = [[], [], []];
  for (const one of found) byDistance[distanceFrom([query, ...words], one)].push(one);
  return byDistance.flat();
}
