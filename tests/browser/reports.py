"""Folders with a report.html, which the built cordon writes. Those that several tests read are made once."""
import functools
import json
import os
import pathlib
import subprocess
import tempfile

BUILD = None
FOLDER = None


def new_folder(files=()):
    folder = pathlib.Path(tempfile.mkdtemp(dir=FOLDER))
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
        if text.startswith('#!'):
            (folder / name).chmod(0o700)
    return folder


def shell(folder, command, **variables):
    """Returns what the command printed. It finds the built cordon."""
    environment = {'PATH': f'{BUILD}/bin:{os.environ["PATH"]}', **variables}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors='replace').stdout


def written(folder, command, **variables):
    printed = shell(folder, command, **variables)
    assert (folder / 'report.html').exists(), printed
    return folder


def of_subject(name, command):
    folder = new_folder()
    (folder / name).symlink_to(BUILD / 'subjects' / name)
    return written(folder, command)


@functools.cache
def shop():
    """The run of docs/triage.md, after an earlier one."""
    return of_subject('shop_test', "cordon run shop_test -k 'name:*/20 and not Refund';"
                                   "cordon run shop_test -j2 -k 'not Tax' --html report.html")


def case(name, status='passed', seconds=0.001, **keys):
    return {'name': name, 'status': status, 'seconds': seconds, 'launch': 'exec', **keys}


def made_up(cases, folder=None, **run_keys):
    """A page with exactly these results, by way of `cordon merge`."""
    folder = folder or new_folder()
    run = {'format': 1, 'suites': [{'name': 'suite', 'cases': cases}], **run_keys}
    (folder / 'run.json').write_text(json.dumps(run))
    return written(folder, 'cordon merge run.json --html report.html')


@functools.cache
def big():
    """20,000 quick cases, of which one crashes and one fails in each 5,000; and one of 1.5 s in their middle."""
    cases = [case(f'Case{index}') for index in range(20000)]
    for index in range(0, 20000, 5000):
        cases[index + 500].update(status='unresolved', cause='crash', bucket='9f2c41d0')
        cases[index + 4999].update(status='failed', cause='assertion')
    cases.insert(12000, case('Slow', seconds=1.5))
    return made_up(cases, buckets=[{'id': '9f2c41d0', 'diagnosis': 'null dereference', 'place': 'peek'}])


@functools.cache
def retried():
    """Hangs hung for 3 s and then passed at once. Twice failed twice."""
    hang = case('', 'unresolved', 3, cause='timeout')
    failures = [case('', 'failed', 2, message='the first time'), case('', 'failed', 2.5, message='the second time')]
    return made_up([case('Steady', seconds=0.5), case('Hangs', flaky=True, attempts=[hang, case('')]),
                    case('Twice', 'failed', 2, message='the first time', attempts=failures)])
