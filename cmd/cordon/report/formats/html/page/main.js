// The header and the filters, and the wiring that keeps each part in step with the view.

const presentKinds = kindsWorstFirst.filter((kind) => kindCounts.get(kind) > 0);
const select = (one) => changeView({ suite: one.suiteName, case: one.name });
const list = new CaseList(select);
const timeline = spans.length > 0 ? new Timeline(revealCase) : null;
const shown = { filters: null, cases: [], selected: null };

function showHeader() {
  const counts = presentKinds.map((kind) => make(`span.${kind}`, `${grouped(kindCounts.get(kind))} ${kind}`));
  fill(byId('headline'), counts.length > 0 ? counts.map((count) => [count, ' ']) : 'No cases');
  document.title = joined(counts.map((count) => count.textContent).join(', '), run.variant, 'cordon');
  fill(byId('about'), joined(
    run.variant,
    `${counted(cases.length, 'case')} in ${counted(run.suites?.length ?? 0, 'suite')}`,
    readable(run.seconds),
    run.started && readableDate(run.started),
    `exit status ${run.exitStatus}`));
  fill(byId('shares'), presentKinds.map((kind) => {
    const share = make(`span.${kind}`);
    share.style.flexGrow = kindCounts.get(kind);
    return share;
  }));
  const filteredOut = (run.suites ?? []).reduce((sum, suite) => sum + suite.filteredOut, 0);
  fill(byId('notices'), [
    run.signal && `The run was cancelled by signal ${run.signal}.`,
    filteredOut && `The filter left out ${counted(filteredOut, 'case')}.`,
    run.unchanged && `--changed left out ${counted(run.unchanged, 'unchanged case')}.`,
    ...(run.notices ?? []),
  ].filter(Boolean).map((text) => make('li.note', text)));
}

function toggleKind(kind) {
  const kinds = new Set(chosenKinds());
  if (!kinds.delete(kind)) kinds.add(kind);
  changeView({ status: [...kinds].join(',') });
}

const kindButtons = new Map(kindsWorstFirst.map((kind) => [
  kind,
  button(`button.chip.${kind}`, [kind, make('span.muted', grouped(kindCounts.get(kind)))], () => toggleKind(kind)),
]));
const bucketButton = button('button.chip', '', () => {
  changeView({ bucket: '' });
  byId('search').focus();
});

function showFilters() {
  if (byId('search').value !== view.q) byId('search').value = view.q;
  byId('order').value = view.order;
  for (const [kind, element] of kindButtons) {
    const chosen = chosenKinds().includes(kind);
    element.setAttribute('aria-pressed', chosen);
    element.hidden = !chosen && kindCounts.get(kind) === 0;
  }
  withAttributes(fill(bucketButton, `bucket ${view.bucket} ×`), { 'aria-pressed': true }).hidden = !view.bucket;
  fill(byId('match-count'), `${grouped(shown.cases.length)} of ${grouped(cases.length)}`);
}

function showView() {
  const filters = JSON.stringify([view.q, view.status, view.bucket, view.order]);
  if (filters !== shown.filters) {
    shown.filters = filters;
    shown.cases = matchingCases();
    showFilters();
  }
  const isNamed = (one) => one.name === view.case && (!view.suite || one.suiteName === view.suite);
  const selected = shown.cases.find(isNamed) ?? shown.cases[0];
  if (selected !== shown.selected) showDetail(selected);
  shown.selected = selected;
  list.show(shown.cases, selected);
  timeline?.show(shown.cases, selected);
}

function changeView(changes) {
  Object.assign(view, changes);
  showView();
  try {
    history.replaceState(null, '', fragmentOf(view));
  } catch {
    // A browser may refuse in a sandboxed frame, or while a key repeats. Only the link is lost.
  }
}

function revealList() {
  byId('case-section').scrollIntoView();
  byId('list').focus({ preventScroll: true });
}

function revealCase(one) {
  if (!shown.cases.includes(one)) Object.assign(view, { q: '', status: '', bucket: '' });
  select(one);
  revealList();
}

function followFragment() {
  readFragment();
  showView();
  if (view.case) revealList();
}

byId('search').addEventListener('input', ({ target }) => changeView({ q: target.value, suite: '', case: '' }));
byId('search').addEventListener('keydown', (event) => {
  if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
  event.preventDefault();
  byId('list').focus();
});
byId('order').addEventListener('change', ({ target }) => changeView({ order: target.value, suite: '', case: '' }));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === byId('search') || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId('search').focus();
  byId('search').select();
});
addEventListener('hashchange', followFragment);

fill(byId('filters'), [...kindButtons.values()], bucketButton);
showHeader();
showBuckets();
followFragment();
