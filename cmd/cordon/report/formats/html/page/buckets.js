// The buckets: a line for each bug, which opens to its stack and its cases.

const casesNamedInBucket = 8;

function bucketCasesView(bucket) {
  const links = [...bucket.cases].slice(0, casesNamedInBucket).map((one) =>
    make('li', button('button.link', one.name, () => revealCase(one)), make('div.muted', one.suiteName)));
  const listAll = () => {
    changeView({ ...noFilters, ...noCase, bucket: bucket.id }, { isNewStep: true });
    revealList();
  };
  return make('div.bucket-cases', make('ul', links),
    button('button', bucket.cases.size === 1 ? 'List the case' : `List all ${grouped(bucket.cases.size)} cases`, listAll));
}

function bucketBody(bucket) {
  if (!bucket.example) return make('p.muted', 'No case of this run fell into it.');
  const { commands } = bucket.exampleCase;
  const next = commandsView(commands && { ...commands, debug: bucket.debug ?? commands.debug });
  return make('div.bucket-body', make('div', evidenceView(bucket.example), next), bucketCasesView(bucket));
}

function bucketSummary(bucket) {
  return [
    make('span.state', bucket.state && badge(bucket.state)),
    make('span.bucket-title',
      make('strong', bucket.diagnosis ?? (firstLine(bucket.example?.message) || 'fault')),
      bucket.place && [' in ', make('code', bucket.place)]),
    make('span.muted', joined(bucket.firstSeen && `first seen ${readableDate(bucket.firstSeen)}`, bucket.id)),
    make('span.bucket-size', counted(bucket.cases.size, 'case')),
  ];
}

function revealBucket({ element }) {
  changeView({}, { isNewStep: true });
  element.open = true;
  element.scrollIntoView({ block: 'start' });
  element.firstChild.focus();
}

function showBuckets() {
  if (buckets.size === 0) return;
  const states = ['new', 'known', undefined, 'gone'];
  const sorted = [...buckets.values()].sort((one, other) =>
    states.indexOf(one.state) - states.indexOf(other.state) || other.cases.size - one.cases.size);
  // With several, an open one would push the others off the first screen.
  const present = sorted.filter(({ example }) => example);
  for (const bucket of sorted) {
    const open = present.length === 1 && bucket === present[0];
    bucket.element = folded('details.bucket', bucketSummary(bucket), () => bucketBody(bucket), open);
  }
  const tally = states.filter(Boolean).map((state) => {
    const count = sorted.filter((bucket) => bucket.state === state).length;
    return count > 0 && `${grouped(count)} ${state}`;
  });
  fill(byId('buckets'), sorted.map(({ element }) => element));
  fill(byId('bucket-count'), joined(...tally));
  byId('bucket-section').hidden = false;
}
