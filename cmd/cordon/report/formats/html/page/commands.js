// The commands that lead on from a failure. cordon has quoted them for the shell, and the page only shows them.

function commandView(label, command) {
  const text = make('code', command);
  const copy = button('button', 'Copy', async () => {
    getSelection().selectAllChildren(text);
    // A page that came over plain HTTP has no navigator.clipboard.
    const isCopied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    fill(copy, isCopied || document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C');
  });
  copy.addEventListener('blur', () => fill(copy, 'Copy'));
  return make('div.command', make('span.muted', label), text, withAttributes(copy, { 'aria-live': 'polite' }));
}

function commandsView({ rerun, debug } = {}) {
  if (!rerun) return null;
  return make('div.commands',
    commandView('Rerun', rerun),
    commandView('Debug', debug),
    run.lacksPaths && make('p.muted', 'This report does not know the paths that cordon was given. Add them to each command.'));
}
