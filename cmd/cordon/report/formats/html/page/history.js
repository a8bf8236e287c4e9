// A case's earlier outcomes.

// A bar for each run: its colour is the outcome and its height the time. It opens to the same in words.
function historyView(one) {
  const past = historyOf(one);
  if (past.length === 0) return null;
  const outcomes = [...past, { kind: one.kind, seconds: one.attempt.seconds ?? 0 }].map((outcome, index) =>
    ({ ...outcome, when: index === past.length ? 'This run' : `${counted(past.length - index, 'run')} ago` }));
  const longest = Math.max(...outcomes.map(({ seconds }) => seconds)) || 1;
  const bars = outcomes.map(({ when, kind, seconds }) => {
    const bar = withAttributes(make(`span.${kind}`), { title: `${when}: ${kind}, ${readable(seconds)}` });
    bar.style.height = `${25 + (75 * seconds) / longest}%`;
    return bar;
  });
  const tally = kindsWorstFirst.map((kind) => [past.filter((outcome) => outcome.kind === kind).length, kind])
    .filter(([count]) => count > 0).map((words) => words.join(' ')).join(', ');
  const table = () => make('table', outcomes.map(({ when, kind, seconds }) =>
    make('tr', make('td', when), make('td', badge(kind)), make('td.time', readable(seconds)))).reverse());
  return folded('details.history', [
    withAttributes(make('span.bars', bars), { 'aria-hidden': true }),
    make('span.muted', `${counted(past.length, 'earlier run')}: ${tally}`),
  ], table);
}
