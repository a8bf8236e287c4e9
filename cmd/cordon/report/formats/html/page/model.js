// The run's data, as html.cpp writes it, and the view of it that the URL fragment holds.
//
// A key is absent when it does not apply. Cases name their suite, and stacks their frames, by index.
// A case's history is flat, the latest run first: an index into pastKinds, then microseconds.
// A span is [slot, start in seconds, case index, attempt index]; spans are sorted by slot, then by start.

const { run, cases, frames, spans } = JSON.parse(byId('data').textContent);
byId('data').remove();

// A case's kind is its status, except that a flaky pass stands apart.
const kindsWorstFirst = ['unresolved', 'failed', 'blocked', 'not-run', 'flaky', 'passed', 'skipped', 'filtered'];
const pastKinds = ['passed', 'failed', 'unresolved', 'blocked', 'skipped', 'filtered', 'not-run', 'flaky'];
const isFault = (kind) => kind === 'failed' || kind === 'unresolved';

const buckets = new Map((run.buckets ?? []).map((bucket) => [bucket.id, { ...bucket, cases: new Set() }]));
const kindCounts = new Map(kindsWorstFirst.map((kind) => [kind, 0]));

for (const one of cases) {
  one.suiteName = run.suites[one.suite].name;
  one.attempt = one.attempts[one.deciding ?? 0];
  one.kind = one.flaky ? 'flaky' : one.attempt.status;
  one.rank = kindsWorstFirst.indexOf(one.kind);
  kindCounts.set(one.kind, kindCounts.get(one.kind) + 1);
  for (const attempt of one.attempts) {
    if (!attempt.bucket) continue;
    if (!buckets.has(attempt.bucket)) buckets.set(attempt.bucket, { id: attempt.bucket, cases: new Set() });
    const bucket = buckets.get(attempt.bucket);
    bucket.cases.add(one);
    if (!bucket.example || (attempt.stacks && !bucket.example.stacks)) bucket.example = attempt;
  }
}

// The oldest first.
function historyOf({ history = [] }) {
  const outcomes = [];
  for (let index = history.length - 2; index >= 0; index -= 2) {
    outcomes.push({ kind: pastKinds[history[index]], seconds: history[index + 1] / 1e6 });
  }
  return outcomes;
}

function searchTextOf(one) {
  one.searchText ??= [
    one.suiteName,
    one.name,
    one.declared,
    ...(one.tags ?? []),
    ...one.attempts.flatMap(({ cause, message, bucket }) => [cause, message, bucket, buckets.get(bucket)?.diagnosis]),
  ].join('\n').toLowerCase();
  return one.searchText;
}

const orders = new Map([
  ['', (one, other) => one.rank - other.rank],
  ['slowest', (one, other) => (other.attempt.seconds ?? -1) - (one.attempt.seconds ?? -1)],
  ['declared', () => 0],
]);

const view = { q: '', status: '', bucket: '', order: '', suite: '', case: '' };

function readFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(view)) view[key] = parameters.get(key) ?? '';
  if (!orders.has(view.order)) view.order = '';
}

const fragmentOf = (parts) => `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
const chosenKinds = () => view.status.split(',').filter((kind) => kindCounts.has(kind));

function matchingCases() {
  const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
  const kinds = chosenKinds();
  const matches = (one) =>
    (kinds.length === 0 || kinds.includes(one.kind)) &&
    (!view.bucket || buckets.get(view.bucket)?.cases.has(one)) &&
    words.every((word) => searchTextOf(one).includes(word));
  return cases.filter(matches).sort(orders.get(view.order));
}
