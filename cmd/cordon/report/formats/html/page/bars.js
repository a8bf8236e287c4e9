// The timeline's rows, and a bar for each attempt that ran.

// A report of `cordon merge` has no start times. Its spans name the shard in place of the slot.
function laneLabel(slot, one) {
  if (!run.isMerge) return `slot ${slot}`;
  return [run.suites[one.suite].variant, slot > 0 && `shard ${slot}`].filter(Boolean).join(', ') || 'run';
}

// Each lane has a label and its bars, the earliest first.
function lanesOfRun() {
  const lanes = new Map();
  for (const [slot, start, caseIndex, attemptIndex] of spans) {
    const one = cases[caseIndex];
    const label = laneLabel(slot, one);
    if (!lanes.has(label)) lanes.set(label, { label, row: lanes.size, bars: [] });
    const lane = lanes.get(label);
    const { status, seconds } = one.attempts[attemptIndex];
    const from = run.hasStartTimes ? start : lane.bars.at(-1)?.end ?? 0;
    lane.bars.push({ one, attemptIndex, status, seconds, start: from, end: from + seconds, lane });
  }
  return [...lanes.values()];
}

function barText({ one, attemptIndex, status, seconds, lane }) {
  const attempt = one.attempts.length > 1 && attemptTitle(one, attemptIndex);
  return joined(one.name, attempt, status, readable(seconds), one.suiteName, lane.label);
}

function timelineNote() {
  if (spans.length === 0) return 'There is no timeline, because no case ran.';
  if (run.hasStartTimes) return '';
  return run.isMerge
    ? 'A JSON report does not say when each case started, so the cases of each merged report are laid end to end.'
    : 'This run’s start times were not stored, so its cases are laid end to end.';
}
