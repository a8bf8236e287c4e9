// The timeline, on a canvas. Cases that the filters leave out are faint.

class Timeline {
  static axisHeight = 24;
  static shortestView = 0.0005;
  static narrowest = 3;  // in pixels; quicker attempts run together, and are drawn as one low band
  static mouseUsage = 'Click an attempt to open it. Drag to pan; Ctrl and the wheel zoom.';
  static keyUsage = 'Arrow keys choose an attempt, and Enter opens it. Page Down skips quick passes; + and − zoom.';

  #canvas = byId('timeline');
  #lanes = lanesOfRun();
  #bars = this.#lanes.flatMap(({ bars }) => bars);
  #laneHeight = clamp(Math.floor(480 / this.#lanes.length), 4, 26);
  #gutter = clamp(this.#lanes.reduce((most, { label }) => Math.max(most, label.length), 0) * 6.5 + 8, 48, 120);
  #total = this.#bars.reduce((end, bar) => Math.max(end, bar.end), run.hasStartTimes ? run.seconds : 0) || 1;
  #start = 0;
  #length = this.#total;
  #matching = new Set();
  #selected;
  #cursor;  // the bar that the keyboard has chosen

  constructor(onOpen) {
    const open = (bar) => bar && onOpen(bar.one, bar.attemptIndex);
    this.#canvas.style.height = `${Timeline.axisHeight + this.#lanes.length * this.#laneHeight}px`;
    const busy = this.#bars.reduce((sum, bar) => sum + bar.seconds, 0) / (this.#total * this.#lanes.length);
    fill(byId('timeline-use'),
      run.hasStartTimes && joined(counted(this.#lanes.length, 'slot'), `${Math.round(busy * 100)}% busy`));
    this.#describe();
    byId('timeline-panel').hidden = byId('zoom').hidden = false;
    this.#listenToPointer(open);
    this.#listenToControls(open);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#draw());
  }

  show(matching, selected) {
    this.#matching = new Set(matching);
    this.#selected = selected;
    this.#draw();
  }

  get #scale() { return (this.#canvas.clientWidth - this.#gutter) / this.#length; }

  #timeAt(x) { return this.#start + (x - this.#gutter) / this.#scale; }

  #standsOut(bar, scale) { return isFault(bar.status) || bar.seconds * scale >= Timeline.narrowest; }

  #pan(seconds) {
    this.#start = clamp(this.#start + seconds, 0, this.#total - this.#length);
    this.#draw();
  }

  #zoom(factor, centre = this.#start + this.#length / 2) {
    const share = clamp((centre - this.#start) / this.#length, 0, 1);
    this.#length = Math.min(Math.max(this.#length / factor, Timeline.shortestView), this.#total);
    this.#pan(centre - share * this.#length - this.#start);
  }

  #barAt({ offsetX, offsetY }) {
    const lane = this.#lanes[Math.floor((offsetY - Timeline.axisHeight) / this.#laneHeight)];
    const time = this.#timeAt(offsetX);
    const near = (slack) => (bar) => time >= bar.start - slack && time <= bar.end + slack;
    const nearby = lane?.bars.filter(near(2 / this.#scale)) ?? [];
    const isNarrowFault = (bar) => isFault(bar.status) && bar.seconds * this.#scale < Timeline.narrowest;
    return nearby.find(isNarrowFault) ?? nearby.find(near(0)) ?? nearby[0];
  }

  #describe(bar = this.#cursor) {
    fill(byId('timeline-bar'), bar && barText(bar));
    fill(byId('timeline-hint'), this.#cursor ? Timeline.keyUsage : Timeline.mouseUsage);
  }

  #moveCursor(bar = this.#cursor) {
    this.#cursor = bar;
    this.#describe();
    const isInView = bar.end > this.#start && bar.start < this.#start + this.#length;
    this.#pan(isInView ? 0 : bar.start - this.#start - this.#length / 2);
  }

  // Lanes follow each other like lines of text.
  #step(direction, isWanted = () => true) {
    let index = this.#bars.indexOf(this.#cursor) + direction;
    while (this.#bars[index] && !isWanted(this.#bars[index])) index += direction;
    this.#moveCursor(this.#bars[index]);
  }

  #skip(direction) {
    const scale = this.#scale;
    this.#step(direction, (bar) => this.#standsOut(bar, scale));
  }

  #changeLane(direction) {
    const bars = this.#lanes[this.#cursor.lane.row + direction]?.bars;
    this.#moveCursor(bars?.find((bar) => bar.end > this.#cursor.start) ?? bars?.at(-1));
  }

  #placeCursor() {
    this.#moveCursor(this.#bars.find((bar) => bar.one === this.#selected) ?? this.#bars[0]);
  }

  #listenToPointer(open) {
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
    on('click', (event) => open(dragged < 4 && this.#barAt(event)));
    on('wheel', (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoom(2 ** (-event.deltaY / 200), this.#timeAt(event.offsetX));
    });
  }

  #listenToControls(open) {
    const actions = {
      '+': () => this.#zoom(2, this.#cursor?.start),
      '=': () => this.#zoom(2, this.#cursor?.start),
      '-': () => this.#zoom(0.5, this.#cursor?.start),
      Home: () => this.#zoom(0),
      ArrowLeft: ({ shiftKey }) => (shiftKey ? this.#pan(-this.#length / 5) : this.#step(-1)),
      ArrowRight: ({ shiftKey }) => (shiftKey ? this.#pan(this.#length / 5) : this.#step(1)),
      ArrowUp: () => this.#changeLane(-1),
      ArrowDown: () => this.#changeLane(1),
      PageUp: () => this.#skip(-1),
      PageDown: () => this.#skip(1),
      Enter: () => open(this.#cursor),
    };
    byId('zoom-in').addEventListener('click', actions['+']);
    byId('zoom-out').addEventListener('click', actions['-']);
    byId('zoom-reset').addEventListener('click', actions.Home);
    this.#canvas.addEventListener('keydown', (event) => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!this.#cursor) this.#placeCursor();
      actions[event.key](event);
    });
    this.#canvas.addEventListener('focus', () => this.#canvas.matches(':focus-visible') && this.#placeCursor());
    this.#canvas.addEventListener('blur', () => {
      this.#cursor = undefined;
      this.#describe();
      this.#draw();
    });
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (width <= this.#gutter) return;
    this.#canvas.width = width * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    const pen = this.#canvas.getContext('2d');
    const style = getComputedStyle(this.#canvas);
    const colours = Object.fromEntries([...kindsWorstFirst, 'text', 'muted', 'line', 'panel', 'accent']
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
      const x = Math.round(this.#gutter + (tick * step - this.#start) * scale);
      pen.fillStyle = colours.line;
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colours.muted;
      pen.fillText(`${Number((tick * step).toPrecision(10))} s`, x + 4, 10);
    }
    const lanesPerLabel = Math.ceil(13 / this.#laneHeight);
    for (const { label, row } of this.#lanes) {
      const y = Timeline.axisHeight + (row + 0.375) * this.#laneHeight;
      if (row % lanesPerLabel === 0) pen.fillText(fittedName(label, [], this.#gutter - 4, pen.font), 0, y);
    }
  }

  // The band first, then the wide passes, and the faults over whatever shares their pixel.
  #drawBars(pen, colours, width) {
    const scale = this.#scale;
    const height = Math.ceil(this.#laneHeight * 0.75);
    const boxOf = ({ start, end, status, lane }) => {
      const to = Math.min(this.#gutter + (end - this.#start) * scale, width);
      const x = Math.floor(this.#gutter + Math.max(start - this.#start, 0) * scale);
      const size = Math.max(Math.floor(to) - x - (to - x > Timeline.narrowest ? 1 : 0), isFault(status) ? 2 : 1);
      return { x, y: Timeline.axisHeight + lane.row * this.#laneHeight, size };
    };
    const visible = this.#bars.filter(({ start, end }) => end >= this.#start && start <= this.#start + this.#length);

    // Thousands of passes may share a pixel, where their faint colour would add up.
    const paintedUpTo = new Map();
    for (const bar of visible.filter((each) => !this.#standsOut(each, scale))) {
      const { x, y, size } = boxOf(bar);
      const matches = this.#matching.has(bar.one);
      const layer = bar.lane.row * 2 + matches;
      if (paintedUpTo.get(layer) > x) continue;
      paintedUpTo.set(layer, x + size);
      pen.globalAlpha = matches ? 0.55 : 0.12;
      pen.fillStyle = colours[bar.status];
      pen.fillRect(x, y + Math.floor(height / 3), size, Math.ceil(height / 3));
    }

    const prominent = visible.filter((bar) => this.#standsOut(bar, scale));
    for (const bar of prominent.sort((one, other) => isFault(one.status) - isFault(other.status))) {
      const { x, y, size } = boxOf(bar);
      const matches = this.#matching.has(bar.one);
      pen.globalAlpha = matches ? 1 : 0.2;
      pen.fillStyle = colours[bar.status];
      pen.fillRect(x, y, size, height);
      if (height < 12 || size < 48) continue;
      pen.fillStyle = matches ? colours.panel : colours.text;
      pen.fillText(fittedName(bar.one.name, [], size - 8, pen.font), x + 4, y + height / 2);
    }

    pen.globalAlpha = 1;
    for (const bar of visible.filter((each) => each.one === this.#selected || each === this.#cursor)) {
      const { x, y, size } = boxOf(bar);
      pen.strokeStyle = bar === this.#cursor ? colours.accent : colours.text;
      pen.lineWidth = bar === this.#cursor ? 4 : 2;
      pen.strokeRect(x - 1, y - 1, size + 2, height + 2);
    }
  }
}
