// The run's data, as html.cpp writes it.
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
  // A hang costs its time even when a retry passes at once.
  one.seconds = one.attempts.reduce(
    (longest, { check, seconds }) => (!check && seconds > (longest ?? -1) ? seconds : longest), one.attempt.seconds);
  one.rank = kindsWorstFirst.indexOf(one.kind);
  kindCounts.set(one.kind, kindCounts.get(one.kind) + 1);
  for (const attempt of one.attempts) {
    if (!attempt.bucket) continue;
    if (!buckets.has(attempt.bucket)) buckets.set(attempt.bucket, { id: attempt.bucket, cases: new Set() });
    const bucket = buckets.get(attempt.bucket);
    bucket.cases.add(one);
    if (bucket.example && (bucket.example.stacks || !attempt.stacks)) continue;
    Object.assign(bucket, { example: attempt, exampleCase: one });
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
