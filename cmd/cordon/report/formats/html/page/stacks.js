// Stacks, with source lines and values for the user's own frames and the others folded away.

const stacksOpenAtFirst = 3;  // a sanitizer's access, free and allocation

function sourceView({ first, line, lines }) {
  return make('pre.source', lines.map((text, index) =>
    make(first + index === line ? 'mark' : 'span', make('span.number', String(first + index)), `${text}\n`)));
}

function frameLabel(frame) {
  return make('span.frame-label',
    make('span.function', frame.name ?? '??', frame.inlined && make('span.muted', ' (inlined)')),
    make('span.place', frame.place));
}

function valuesView(values) {
  return make('dl.values', values.map(([name, kind, type, value]) =>
    make('div.value', make('dt', name), make('dd', value), make('dd.type.muted', `${kind}, ${type}`))));
}

function frameView(frame, open) {
  if (!frame.source && !frame.values) return make('div.frame', frameLabel(frame));
  return folded('details.frame', frameLabel(frame),
    () => [frame.source && sourceView(frame.source), frame.values && valuesView(frame.values)], open);
}

function gapsAfter({ recursion, omittedAfter }) {
  const subject = recursion?.cycle > 1 ? `the ${recursion.cycle} frames above occur` : 'the frame above occurs';
  return [
    recursion && make('div.gap', `${subject} ${grouped(recursion.repeats)} times in a row`),
    omittedAfter && make('div.gap', `${counted(omittedAfter, 'frame')} omitted`),
  ];
}

// Neighbouring foreign frames share a group. A gap ends its group, so that it is never folded away.
function frameGroups(stackFrames) {
  const groups = [];
  for (const frame of stackFrames) {
    const previous = groups.at(-1)?.at(-1);
    if (frame.foreign && previous?.foreign && !previous.recursion && !previous.omittedAfter) groups.at(-1).push(frame);
    else groups.push([frame]);
  }
  return groups;
}

function framesView(stack) {
  const groups = frameGroups(stack.frames.map((number, index) =>
    ({ ...frames[number], values: stack.values?.[index], blamed: index === stack.blamed })));
  const firstToOpen = groups.find(([frame]) => frame.source || frame.values);
  const rows = groups.map((group) => [
    group[0].foreign
      ? folded('details.foreign', counted(group.length, 'framework and libc frame'),
        () => group.map((frame) => frameView(frame)))
      : frameView(group[0], group === firstToOpen || group[0].blamed),
    gapsAfter(group.at(-1)),
  ]);
  return [rows, stack.valuesLeftOut && make('div.gap', 'values are left out of this page; the JSON report has them')];
}

// The threads of a pool often stand in one place, with the same values; they are shown once.
function stacksView(stacks = []) {
  const alike = new Map();
  stacks.forEach((stack, index) => {
    const key = index === 0 ? 'first' : JSON.stringify([stack.frames, stack.values]);
    if (!alike.has(key)) alike.set(key, { stack, titles: [] });
    alike.get(key).titles.push(stack.title);
  });
  return [...alike.values()].map(({ stack, titles }, index) => {
    const title = titles.slice(0, 3).join(', ') || 'stack';
    const more = titles.length > 3 && ` and ${grouped(titles.length - 3)} more`;
    const open = index === 0 || alike.size <= stacksOpenAtFirst;
    return folded('details.block', [title, more], () => framesView(stack), open);
  });
}
