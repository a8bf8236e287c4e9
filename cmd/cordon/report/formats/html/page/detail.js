// Everything about one case: the verdict, the place, the evidence and the past.

function whatHappened({ cause, stage }) {
  return [cause, stage && `in ${stage}`].filter(Boolean).join(' ');
}

const pairsView = (pairs) => make('dl', pairs.map(([name, value]) => [make('dt', name), make('dd', value)]));
const factsView = (facts) => pairsView(facts.filter(([, value]) => value));

// It opens at its end, where a failure usually shows.
function outputView(name, text, bytesLeftOut) {
  if (!text) return null;
  const size = joined(counted(text.trimEnd().split('\n').length, 'line'),
    bytesLeftOut && `${counted(bytesLeftOut, 'byte')} left out`);
  const body = () => withAttributes(make('div.output', make('pre', text)), { tabindex: 0 });
  return folded('details.block', [name, make('span.muted', size)], body, true);
}

const checksOpenAtFirst = 5;

function evidenceView(attempt) {
  return [
    attempt.message && make(`pre.message.${attempt.status}`, attempt.message),
    attempt.failedAt?.map((number, index) =>
      folded('details.block', frames[number].place, () => sourceView(frames[number].source), index < checksOpenAtFirst)),
    stacksView(attempt.stacks),
    attempt.whyNoStack && make('p.muted', `No stack: ${attempt.whyNoStack}`),
  ];
}

function attemptView(attempt) {
  const bucket = buckets.get(attempt.bucket);
  const showBucket = () => revealBucket(bucket);
  return [
    evidenceView(attempt),
    attempt.properties && folded('details.block.properties', 'properties', () => pairsView(attempt.properties), true),
    outputView('stdout', attempt.stdout, attempt.stdoutLeftOut),
    outputView('stderr', attempt.stderr, attempt.stderrLeftOut),
    factsView([
      ['Bucket', bucket && button('button.link', joined(bucket.id, bucket.diagnosis), showBucket)],
      ['Launch', joined(attempt.launch, attempt.launchReason)],
      ['Leaked', attempt.leaked?.map((process) => make('div', process))],
      ['Files', attempt.artifacts],
      ['Core', attempt.core],
    ]),
  ];
}

function attemptTitle(one, index) {
  const { check } = one.attempts[index];
  return check ? `Second opinion: ${check}` : `Attempt ${index + 1}`;
}

// Unless one was asked for, a flaky pass is explained by its first bad attempt.
function attemptsView(one, asked) {
  if (one.attempts.length === 1) return attemptView(one.attempt);
  const telling = asked ?? ((one.flaky && one.attempts.find(({ status }) => isFault(status))) || one.attempt);
  return one.attempts.map((attempt, index) => folded('details.attempt', [
    attemptTitle(one, index),
    badge(attempt.status),
    make('span.muted', joined(whatHappened(attempt), readable(attempt.seconds))),
  ], () => attemptView(attempt), attempt === telling));
}

function showNoDetail() {
  let reason = cases.length === 0 ? 'No case was selected.' : 'No case matches.';
  if (view.bucket && !buckets.has(view.bucket)) reason = `This report has no bucket ${view.bucket}.`;
  if (view.case) reason = `This report has no case ${view.case}${view.suite && ` in ${view.suite}`}.`;
  fill(byId('detail'), make('p.empty', reason));
}

function showDetail(one, askedAttempt) {
  const detail = fill(byId('detail'),
    make('p.verdict', badge(one.kind), joined(whatHappened(one.attempt), readable(one.attempt.seconds))),
    make('h3', one.name),
    make('p.muted', joined(one.suiteName, one.declared), one.tags?.map((tag) => make('span.tag', tag))),
    one.quarantine !== undefined && make('p.note', joined('In quarantine', one.quarantine)),
    one.notes?.map((note) => make('p.note', note)),
    commandsView(one.commands),
    historyView(one),
    attemptsView(one, askedAttempt));
  detail.scrollTop = 0;
  const opened = askedAttempt && detail.querySelector('.attempt[open]');
  if (opened) detail.scrollTop = opened.offsetTop - detail.clientHeight / 3;
}
