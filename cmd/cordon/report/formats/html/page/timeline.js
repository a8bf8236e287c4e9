// The slots' timeline, on a canvas. Cases that the filters leave out are faint.

class Timeline {
  static gutter = 56;
  static axisHeight = 24;
  static shortestView = 0.0005;
  static usage = 'Click an attempt to open it. Drag to pan; Ctrl and the wheel zoom.';

  #canvas = byId('timeline');
  #lanes = new Map();  // slot to row
  #bars;
  #laneHeight;
  #total;
  #start = 0;
  #length;
  #matching = new Set();
  #selected;

  constructor(onSelect) {
    this.#bars = spans.map(([slot, start, caseIndex, attemptIndex]) => {
      if (!this.#lanes.has(slot)) this.#lanes.set(slot, this.#lanes.size);
      const one = cases[caseIndex];
      const { status, seconds } = one.attempts[attemptIndex];
      return { one, status, start, seconds, lane: this.#lanes.get(slot) };
    });
    // Faults come last, so that they are drawn over the passes that share their pixel.
    this.#bars.sort((one, other) => isFault(one.status) - isFault(other.status));
    this.#total = this.#bars.reduce((end, bar) => Math.max(end, bar.start + bar.seconds), run.seconds);
    this.#length = this.#total;
    this.#laneHeight = clamp(Math.floor(480 / this.#lanes.size), 4, 26);
    this.#canvas.style.height = `${Timeline.axisHeight + this.#lanes.size * this.#laneHeight}px`;

    const busy = this.#bars.reduce((sum, bar) => sum + bar.seconds, 0) / (this.#total * this.#lanes.size);
    fill(byId('timeline-use'), joined(counted(this.#lanes.size, 'slot'), `${Math.round(busy * 100)}% busy`));
    this.#describe();
    byId('timeline-section').hidden = false;
    this.#listenToPointer(onSelect);
    this.#listenToControls();
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#draw());
  }

  show(matching, selected) {
    this.#matching = new Set(matching);
    this.#selected = selected;
    this.#draw();
  }

  get #scale() { return (this.#canvas.clientWidth - Timeline.gutter) / this.#length; }

  #timeAt(x) { return this.#start + (x - Timeline.gutter) / this.#scale; }

  #pan(seconds) {
    this.#start = clamp(this.#start + seconds, 0, this.#total - this.#length);
    this.#draw();
  }

  #zoom(factor, centre = this.#start + this.#length / 2) {
    const share = (centre - this.#start) / this.#length;
    this.#length = Math.min(Math.max(this.#length / factor, Timeline.shortestView), this.#total);
    this.#pan(centre - share * this.#length - this.#start);
  }

  #barAt({ offsetX, offsetY }) {
    const lane = Math.floor((offsetY - Timeline.axisHeight) / this.#laneHeight);
    const time = this.#timeAt(offsetX);
    const near = (slack) => (bar) =>
      bar.lane === lane && time >= bar.start - slack && time <= bar.start + bar.seconds + slack;
    const nearby = this.#bars.filter(near(2 / this.#scale));
    return nearby.find((bar) => isFault(bar.status)) ?? nearby.find(near(0)) ?? nearby[0];
  }

  #describe(bar) {
    fill(byId('timeline-hint'),
      bar ? joined(bar.one.name, bar.one.suiteName, bar.status, readable(bar.seconds)) : Timeline.usage);
  }

  #listenToPointer(onSelect) {
    const on = (type, listener) => this.#canvas.addEventListener(type, listener, { passive: false });
    let lastX = 0;
    let dragged = 0;
    on('pointerdown', (event) => {
      lastX = event.clientX;
      dragged = 0;
      this.#canvas.setPointerCapture(event.pointerId);
    });
    on('pointermove', (event) => {
      if (!this.#canvas.hasPointerCapture(event.pointerId)) return this.#describe(this.#barAt(event));
      dragged += Math.abs(lastX - event.clientX);
      this.#pan((lastX - event.clientX) / this.#scale);
      lastX = event.clientX;
    });
    on('pointerleave', () => this.#describe());
    on('click', (event) => {
      const bar = dragged < 4 && this.#barAt(event);
      if (bar) onSelect(bar.one);
    });
    on('wheel', (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoom(2 ** (-event.deltaY / 200), this.#timeAt(event.offsetX));
    });
  }

  #listenToControls() {
    const actions = {
      '+': () => this.#zoom(2),
      '=': () => this.#zoom(2),
      '-': () => this.#zoom(0.5),
      Home: () => this.#zoom(0),
      ArrowLeft: () => this.#pan(-this.#length / 5),
      ArrowRight: () => this.#pan(this.#length / 5),
    };
    byId('zoom-in').addEventListener('click', actions['+']);
    byId('zoom-out').addEventListener('click', actions['-']);
    byId('zoom-reset').addEventListener('click', actions.Home);
    this.#canvas.addEventListener('keydown', (event) => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    });
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (width <= Timeline.gutter) return;
    this.#canvas.width = width * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    const pen = this.#canvas.getContext('2d');
    const style = getComputedStyle(this.#canvas);
    const colours = Object.fromEntries([...kindsWorstFirst, 'text', 'muted', 'line', 'panel']
      .map((name) => [name, style.getPropertyValue(`--${name}`)]));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = 'middle';
    this.#drawAxes(pen, colours, height);
    this.#drawBars(pen, colours, width);
  }

  #drawAxes(pen, colours, height) {
    const scale = this.#scale;
    const roughStep = 80 / scale;
    const power = 10 ** Math.floor(Math.log10(roughStep));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= roughStep);
    for (let tick = Math.ceil(this.#start / step); tick * step < this.#start + this.#length; ++tick) {
      const x = Math.round(Timeline.gutter + (tick * step - this.#start) * scale);
      pen.fillStyle = colours.line;
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colours.muted;
      pen.fillText(`${Number((tick * step).toPrecision(10))} s`, x + 4, 10);
    }
    const lanesPerLabel = Math.ceil(13 / this.#laneHeight);
    for (const [slot, lane] of this.#lanes) {
      const y = Timeline.axisHeight + (lane + 0.5) * this.#laneHeight;
      if (lane % lanesPerLabel === 0) pen.fillText(`slot ${slot}`, 0, y);
    }
  }

  #drawBars(pen, colours, width) {
    const scale = this.#scale;
    const height = Math.ceil(this.#laneHeight * 0.75);
    const paintedUpTo = new Map();
    const outlines = [];
    for (const { one, status, start, seconds, lane } of this.#bars) {
      const from = Timeline.gutter + (start - this.#start) * scale;
      const to = Math.min(from + seconds * scale, width);
      if (to < Timeline.gutter || from > width) continue;
      const x = Math.floor(Math.max(from, Timeline.gutter));
      const y = Timeline.axisHeight + lane * this.#laneHeight;
      const size = Math.max(Math.floor(to) - x - (to - x > 4 ? 1 : 0), isFault(status) ? 2 : 1);
      const matches = this.#matching.has(one);
      if (one === this.#selected) outlines.push([x - 1, y - 1, size + 2, height + 2]);
      // Thousands of passes may share a pixel, where their faint colour would add up.
      if (!matches && !isFault(status) && paintedUpTo.get(lane) > x) continue;
      paintedUpTo.set(lane, x + size);
      pen.globalAlpha = matches ? 1 : 0.2;
      pen.fillStyle = colours[status];
      pen.fillRect(x, y, size, height);
      if (height < 12 || size < 40 || pen.measureText(one.name).width > size - 8) continue;
      pen.fillStyle = matches ? colours.panel : colours.text;
      pen.fillText(one.name, x + 4, y + height / 2);
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = colours.text;
    pen.lineWidth = 2;
    for (const outline of outlines) pen.strokeRect(...outline);
  }
}
