// The header and the filters, and the wiring that keeps each part in step with the view.

const presentKinds = kindsWorstFirst.filter((kind) => kindCounts.get(kind) > 0);
const naming = (one) => ({ ...noCase, suite: one.suiteName, case: one.name });
const list = new CaseList((one) => changeView(naming(one)));
const timeline = spans.length > 0 ? new Timeline(revealCase) : null;
const shown = { filters: null, cases: [], selected: null, asked: null };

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
  changeFilters({ status: [...kinds].join(',') });
}

const kindButtons = new Map(kindsWorstFirst.map((kind) => [
  kind,
  button(`button.chip.${kind}`, [kind, make('span.muted', grouped(kindCounts.get(kind)))], () => toggleKind(kind)),
]));
const bucketButton = button('button.chip', '', () => {
  changeFilters({ bucket: '' });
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
  // A link may name a case that its filters hide, or one that is not in the report.
  const selected = view.case ? shown.cases.find(isNamedByView) ?? cases.find(isNamedByView) : shown.cases[0];
  const asked = JSON.stringify(selected ? view.attempt : view);
  if (selected !== shown.selected || asked !== shown.asked) {
    if (selected) showDetail(selected, selected.attempts[Number(view.attempt) - 1]);
    else showNoDetail();
  }
  Object.assign(shown, { selected, asked });
  list.show(shown.cases, selected);
  timeline?.show(shown.cases, selected);
}

// Back undoes a new step. Typing and moving through the list only amend the current one.
function changeView(changes, { isNewStep = false } = {}) {
  Object.assign(view, changes);
  markVisited(fragmentOfView(), { isNewStep });
  showView();
}

// The open case stays open for as long as it is listed.
function changeFilters(changes) {
  Object.assign(view, changes);
  changeView(matchingCases().some(isNamedByView) ? {} : noCase, { isNewStep: true });
}

function revealList() {
  byId('case-section').scrollIntoView();
  byId('list').focus({ preventScroll: true });
}

function revealCase(one, attemptIndex) {
  const attempt = attemptIndex !== undefined && one.attempts.length > 1 ? String(attemptIndex + 1) : '';
  changeView({ ...(shown.cases.includes(one) ? {} : noFilters), ...naming(one), attempt }, { isNewStep: true });
  revealList();
}

// On the way back to a view, the browser restores the scroll position.
function followFragment() {
  readFragment();
  showView();
  if (history.state) return;
  if (Object.values(view).some(Boolean)) revealList();
  markVisited();
}

byId('search').addEventListener('input', ({ target }) => {
  changeView({ q: target.value, ...noCase }, { isNewStep: !view.q });
});
byId('search').addEventListener('keydown', (event) => {
  if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
  event.preventDefault();
  byId('list').focus();
});
byId('order').addEventListener('change', ({ target }) => changeFilters({ order: target.value, ...noCase }));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === byId('search') || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId('search').focus();
  byId('search').select();
});
addEventListener('popstate', followFragment);

fill(byId('filters'), [...kindButtons.values()], bucketButton);
fill(byId('timeline-note'), timelineNote());
showHeader();
showBuckets();
followFragment();
