"""The commands that the page offers are run here, in a real shell."""
import json

import reports
from page import PageTest

PRINTS_ITS_NAMES = '#!/bin/sh\necho "$@" >>arguments\necho 1..$(wc -l <names)\nsed "s/^/not ok - /" names\n'


class Commands(PageTest):
    def cases_run_by(self, folder, command):
        printed = reports.shell(folder, command.replace('cordon run ', 'cordon run --json again.json ', 1))
        self.assertNotIn('cordon:', printed)
        return [one['name'] for suite in json.loads((folder / 'again.json').read_text())['suites'] for one in suite['cases']]

    def test_a_failing_case_can_be_rerun_and_debugged(self):
        name = 'Codes/Basket.Totals/21'
        self.open(reports.shop(), f'#case={name}')
        rerun, debug = self.texts('#detail .command code')
        self.assertEqual(rerun, f'''cordon run shop_test -k 'name:"{name}"\'''')
        self.assertEqual(self.cases_run_by(reports.shop(), rerun + ' --no-history'), [name])
        self.assertIn(f'--gtest_filter={name}', reports.shell(reports.shop(), debug + ' --print'))

        self.click('#detail .command button')
        self.value('new Promise(function look(done) { '
                   'one("#detail .command button").textContent === "Copy" ? setTimeout(look, 0, done) : done() })')
        self.assertEqual(self.text('#detail .command button'), 'Copied')
        self.assertEqual(self.value('getSelection().toString()'), rerun)

    def test_a_passing_case_has_none(self):
        self.open(reports.shop(), '#status=passed')
        self.assertEqual(self.texts('#detail .command'), [])

    def test_a_bucket_has_the_debug_command_of_the_console(self):
        self.open(reports.shop())
        self.click('.bucket > summary')
        rerun, debug = self.texts('.bucket .command code')
        self.assertIn(f'debug it:  {debug}\n', reports.shell(reports.shop(), 'cordon show'))
        self.assertEqual(self.cases_run_by(reports.shop(), rerun + ' --no-history'), ['Sums/Refund.Balances/10'])

    def test_a_name_stays_one_word(self):
        names = ['''it's "$(touch slipped)" `touch slipped`; touch slipped''', '--print', 'a* or b?', 'x\x1b[2J\u202e.']
        folder = reports.new_folder({'my test.t': PRINTS_ITS_NAMES, 'names': '\n'.join(names) + '\n'})
        reports.written(folder, "cordon run 'my test.t' --framework tap --html report.html")
        self.open(folder, '#order=declared')
        for name in names:
            rerun, debug = self.texts('#detail .command code')
            self.assertEqual(self.cases_run_by(folder, rerun), [name])
            self.assertIn('my test.t', reports.shell(folder, debug + ' --print').splitlines()[-1])
            self.press('ArrowDown')
        self.assertFalse((folder / 'slipped').exists())

    def test_a_rerun_keeps_how_the_case_ran_but_no_secret(self):
        folder = reports.new_folder({'fails': '#!/bin/sh\nexit 1\n', 'other': '#!/bin/sh\n'})
        reports.written(folder, 'cordon run other ./fails --timeout 9s --retries 1 --no-history --html report.html'
                                ' -- -x "$MY_TOKEN"', MY_TOKEN='made-up-for-this-test')
        self.open(folder)
        arguments = "-- -x '[secret MY_TOKEN]'"
        self.assertEqual(self.texts('#detail .command code'),
                         [f'''cordon run ./fails --timeout=9s --no-history -k 'name:"fails"' {arguments}''',
                          f'cordon debug --suite=fails fails ./fails {arguments}'])

    def test_a_stored_run_is_rerun_in_its_own_folder(self):
        folder = reports.written(reports.new_folder(), f'cordon show --state-dir {reports.shop()} --html report.html')
        self.open(folder, '#case=Codes/Basket.Totals/21')
        rerun, debug = self.texts('#detail .command code')
        self.assertIn('1 unresolved', reports.shell(folder, rerun + ' --no-history'))
        self.assertIn('--gtest_filter=Codes/Basket.Totals/21', reports.shell(folder, debug + ' --print'))

    def test_a_merge_asks_for_the_paths(self):
        self.open(reports.retried())
        self.assertIn('''cordon run -k 'suite:"suite" and name:"Twice"\'''', self.text('.commands'))
        self.assertIn('does not know the paths', self.text('.commands'))
