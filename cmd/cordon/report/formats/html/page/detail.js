// Everything about one case: the verdict, the place, the evidence and the past.

function whatHappened({ cause, stage }) {
  return [cause, stage && `in ${stage}`].filter(Boolean).join(' ');
}

function factsView(facts) {
  return make('dl', facts.filter(([, value]) => value).map(([name, value]) => [make('dt', name), make('dd', value)]));
}

function outputView(name, text, open) {
  if (!text) return null;
  const size = counted(text.trimEnd().split('\n').length, 'line');
  return folded('details.block', [name, make('span.muted', size)], () => make('pre.output', text), open);
}

function evidenceView(attempt) {
  const failedAt = !attempt.stacks && frames[attempt.failedAt];
  return [
    attempt.message && make(`pre.message.${attempt.status}`, attempt.message),
    failedAt?.source && folded('details.block', failedAt.place, () => sourceView(failedAt.source), true),
    stacksView(attempt.stacks),
    attempt.whyNoStack && make('p.muted', `No stack: ${attempt.whyNoStack}`),
  ];
}

function attemptView(attempt) {
  const bucket = buckets.get(attempt.bucket);
  const showBucket = () => revealBucket(bucket);
  return [
    evidenceView(attempt),
    outputView('stdout', attempt.stdout, true),
    outputView('stderr', attempt.stderr, true),
    factsView([
      ['Bucket', bucket && button('button.link', joined(bucket.id, bucket.diagnosis), showBucket)],
      ['Launch', joined(attempt.launch, attempt.launchReason)],
      ['Leaked', attempt.leaked?.map((process) => make('div', process))],
      ['Files', attempt.artifacts],
      ['Core', attempt.core],
    ]),
  ];
}

// A flaky pass is explained by its first bad attempt.
function attemptsView(one) {
  if (one.attempts.length === 1) return attemptView(one.attempt);
  const telling = (one.flaky && one.attempts.find(({ status }) => isFault(status))) || one.attempt;
  return one.attempts.map((attempt, index) => folded('details.attempt', [
    attempt.check ? `Second opinion: ${attempt.check}` : `Attempt ${index + 1}`,
    badge(attempt.status),
    make('span.muted', joined(whatHappened(attempt), readable(attempt.seconds))),
  ], () => attemptView(attempt), attempt === telling));
}

// A bar for each run: its colour is the outcome and its height the time.
function historyView(one) {
  const past = historyOf(one);
  if (past.length === 0) return null;
  const outcomes = [...past, { kind: one.kind, seconds: one.attempt.seconds ?? 0 }];
  const longest = Math.max(...outcomes.map(({ seconds }) => seconds)) || 1;
  const bars = outcomes.map(({ kind, seconds }, index) => {
    const when = index === past.length ? 'This run' : `${counted(past.length - index, 'run')} ago`;
    const label = `${when}: ${kind}, ${readable(seconds)}`;
    const bar = withAttributes(make(`span.${kind}`), { title: label, role: 'img', 'aria-label': label });
    bar.style.height = `${25 + (75 * seconds) / longest}%`;
    return bar;
  });
  const tally = kindsWorstFirst.map((kind) => [past.filter((outcome) => outcome.kind === kind).length, kind])
    .filter(([count]) => count > 0).map((words) => words.join(' ')).join(', ');
  return make('div.history', make('div.bars', bars),
    make('span.muted', `${counted(past.length, 'earlier run')}: ${tally}`));
}

function showDetail(one) {
  const detail = byId('detail');
  detail.scrollTop = 0;
  if (!one) {
    fill(detail, make('p.empty', cases.length === 0 ? 'No case was selected.' : 'No case matches.'));
    return;
  }
  fill(detail,
    make('p.verdict', badge(one.kind), joined(whatHappened(one.attempt), readable(one.attempt.seconds))),
    make('h3', one.name),
    make('p.muted', joined(one.suiteName, one.declared), one.tags?.map((tag) => make('span.tag', tag))),
    one.quarantine !== undefined && make('p.note', joined('In quarantine', one.quarantine)),
    one.notes?.map((note) => make('p.note', note)),
    historyView(one),
    attemptsView(one));
}
