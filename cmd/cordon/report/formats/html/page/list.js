// The list of cases. Only the rows in sight exist.

class CaseList {
  static rowHeight = 48;  // as in cases.css
  static spareRows = 6;
  static pastShown = 10;

  #box = byId('list');
  #cases = [];
  #selected = -1;
  #onSelect;

  constructor(onSelect) {
    this.#onSelect = onSelect;
    this.#box.addEventListener('scroll', () => this.#draw());
    this.#box.addEventListener('keydown', (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.#box);
  }

  show(shownCases, selected) {
    if (shownCases !== this.#cases) this.#box.scrollTop = 0;
    this.#cases = shownCases;
    this.#selected = shownCases.indexOf(selected);
    byId('rows').style.height = `${shownCases.length * CaseList.rowHeight}px`;
    const top = Math.max(this.#selected, 0) * CaseList.rowHeight;
    this.#box.scrollTop = clamp(this.#box.scrollTop, top + CaseList.rowHeight - this.#box.clientHeight, top);
    this.#draw();
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || this.#cases.length === 0) return;
    if (event.key === 'Enter') byId('detail').focus();
    const page = Math.floor(this.#box.clientHeight / CaseList.rowHeight);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    this.#onSelect(this.#cases[clamp(this.#selected + step, 0, this.#cases.length - 1)]);
  }

  #draw() {
    const { rowHeight, spareRows } = CaseList;
    const first = Math.max(0, Math.floor(this.#box.scrollTop / rowHeight) - spareRows);
    const count = Math.ceil(this.#box.clientHeight / rowHeight) + 2 * spareRows;
    fill(byId('rows'), this.#cases.slice(first, first + count).map((one, offset) => this.#row(one, first + offset)));
    this.#fitNames(first);
    const active = byId(`row-${this.#selected}`);
    if (active) this.#box.setAttribute('aria-activedescendant', active.id);
    else this.#box.removeAttribute('aria-activedescendant');
  }

  // All are measured before any is changed, so that the rows are laid out once.
  #fitNames(first) {
    const names = [...this.#box.querySelectorAll('.name')];
    if (names.length === 0) return;
    const widths = names.map((name) => name.clientWidth - 1);
    const { fontSize, fontFamily } = getComputedStyle(names[0]);
    names.forEach((name, offset) => {
      const neighbours = [-1, 1].map((step) => this.#cases[first + offset + step]?.name ?? '');
      fill(name, fittedName(name.title, neighbours, widths[offset], `${fontSize} ${fontFamily}`));
    });
  }

  #row(one, index) {
    const past = historyOf(one).slice(-CaseList.pastShown).map(({ kind }) => make(`span.${kind}`));
    const row = make('div.row',
      badge(one.kind),
      withAttributes(make('span.name'), { title: one.name }),
      make('span.time', readable(one.seconds)),
      make('span.context',
        joined(one.suiteName, whatHappened(one.attempt), one.quarantine !== undefined && 'in quarantine')),
      make('span.past', past));
    row.style.top = `${index * CaseList.rowHeight}px`;
    row.addEventListener('click', () => this.#onSelect(one));
    return withAttributes(row, {
      id: `row-${index}`,
      role: 'option',
      'aria-label': joined(one.name, one.kind, readable(one.seconds), one.suiteName),
      'aria-selected': index === this.#selected,
      'aria-posinset': index + 1,
      'aria-setsize': this.#cases.length,
    });
  }
}
