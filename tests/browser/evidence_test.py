"""What the page shows of one case or bucket."""
import re

import reports
from page import NEXT_FRAME, PageTest
from reports import case


class Evidence(PageTest):
    def test_buckets_come_first_and_open_to_their_source(self):
        self.open(reports.shop())
        self.assertEqual(self.text('#bucket-count'), '1 new · 2 known')
        self.assertEqual(self.texts('.bucket-title')[:2],
                         ['failed assert: returned <= paid in refund', 'null dereference in price_of'])
        self.assertLess(self.box('#buckets')['top'], self.box('#list')['top'])
        self.click('.bucket > summary')
        self.assertIn('assert(returned <= paid);', self.text('.bucket mark'))
        self.assertIn('framework and libc frames', self.text('.bucket'))
        self.assertNotIn('testing::Test::Run', self.text('.bucket'))

    def test_frames_show_their_arguments_and_locals(self):
        folder = reports.of_subject('gtest_evidence', "cordon run gtest_evidence -k 'Values.*Crash' --html report.html")
        for name, item, steps in ('Crash', '"teapot"', '{7, 8, 9}'), ('SameCrash', '"kettle"', '{1}'):
            self.open(folder, f'#case=Values.{name}', width=320)
            values = dict(zip(self.texts('#detail .values dt'), self.texts('#detail .values dt + dd')))
            self.assertEqual(values, {'item': item, 'steps': steps, 'table': 'nullptr', 'unrelated': '5'})
            self.assertIn('local, const int', self.texts('#detail .values .type'))
            self.assertLess(self.box('#detail .values dd')['height'], 25, 'a short value takes one line')
            self.assertLessEqual(self.box('#detail .values .type')['right'], 320)

    def test_long_output_opens_at_its_end_and_counts_what_is_left_out(self):
        folder = reports.new_folder({'loud': '#!/bin/sh\nseq -f %099g 6000\nexit 1\n'})
        for options in '', '--output-limit 300K', '--output-limit 1M', '--output-limit 4K':
            self.open(reports.written(folder, f'cordon run loud {options} --html report.html'))
            head, count, tail = re.split(r'\n\[(?:cordon: )?([\d,]+) bytes (?:left out of this page|omitted)\]\n',
                                         self.text('.output'))
            left_out = 600_000 - len(head) - len(tail)
            self.assertEqual(int(count.replace(',', '')), left_out)
            self.assertIn(f'{left_out:,} bytes left out', self.text('.block:has(.output) > summary'))
            self.assertAlmostEqual(self.box('.output pre')['bottom'], self.box('.output')['bottom'], delta=12)
            self.assertLess(self.box('.output pre')['top'], self.box('.output')['top'] - 100)

    def test_each_failed_check_has_its_source(self):
        folder = reports.new_folder({'a_test.cpp': 'first();\nsecond();\n', 'helper.hpp': 'helper();\n',
                                     'notes.txt': 'private\n'})
        (folder / 'link.h').symlink_to('notes.txt')
        places = 'a_test.cpp:1', 'helper.hpp:1', 'a_test.cpp:2', 'a_test.cpp:2', 'notes.txt:1', 'link.h:1', 'gone.h:1'
        message = '\n'.join(f'{folder}/{place}: wrong' for place in places)
        self.open(reports.made_up([case('Checks', 'failed', message=message, file=f'{folder}/a_test.cpp', line=1)], folder))
        self.assertEqual(self.texts('#detail mark'), ['1first();\n', '1helper();\n', '2second();\n'])
        self.assertNotIn('private', (folder / 'report.html').read_text())

    def test_a_check_may_name_its_file_relative_to_the_build_folder(self):
        folder = reports.new_folder({
            'helper.hpp': 'helper();\n',
            'test': '#!/bin/sh\necho 1..1; echo not ok - check; echo "# ../helper.hpp:1: wrong"\n',
            'build/CTestTestfile.cmake': 'add_test(test ../test)\n'})
        self.open(reports.written(folder, 'cordon run build --framework tap --html report.html'))
        self.assertEqual(self.texts('#detail mark'), ['1helper();\n'])

    def test_earlier_outcomes_open_by_keyboard(self):
        self.open(reports.shop(), '#case=Codes/Basket.Totals/20')
        self.tab_to('.history > summary')
        self.press('Enter')
        now, earlier = self.texts('.history tr')
        self.assertRegex(now, r'^This rununresolved<?[\d.]+ m?s$')
        self.assertRegex(earlier, r'^1 run agounresolved<?[\d.]+ m?s$')

    def test_properties_are_shown_and_found(self):
        properties = {'requirement': 'REQ-17', '<b>': '<i>'}
        self.open(reports.made_up([case('Other'), case('Traced', properties=properties)]), '#q=req-17')
        self.assertEqual(self.texts('.name'), ['Traced'])
        self.assertEqual(dict(zip(self.texts('.properties dt'), self.texts('.properties dd'))), properties)

    def test_a_flaky_case_opens_at_its_bad_attempt(self):
        self.open(reports.retried(), '#status=flaky')
        self.assertEqual(self.texts('.attempt[open] > summary'), ['Attempt 1unresolvedtimeout · 3 s'])

    def test_text_stays_text(self):
        markup = '<!--<script></script><img src=x onerror=alert(1)>'
        folder = reports.new_folder({'source.cpp': markup})
        variable = {'name': markup, 'kind': 'local', 'type': markup, 'value': markup}
        stack = {'title': markup, 'frames': [{'function': markup, 'file': 'source.cpp', 'line': 1, 'values': [variable]}]}
        keys = dict.fromkeys(['message', 'stdout', 'quarantine', 'bucket', 'artifacts', 'why_no_stack'], markup)
        reports.made_up([case(markup, 'unresolved', stacks=[stack], tags=[markup], notes=[markup], **keys)], folder,
                        variant=markup, notices=[markup], buckets=[{'id': markup, 'diagnosis': markup, 'place': markup}])
        self.open(folder)
        for selector in 'h3', '.message', '.output', '.values dd', '.bucket-title code', '#notices li':
            self.assertEqual(self.text(selector), markup)
        self.assertIn(markup, self.text('.command code'))
        self.assertEqual(self.value('[all("img").length, all("script").length]'), [0, 1])

    def test_the_page_runs_no_other_script(self):
        self.open(reports.retried())
        self.assertEqual(self.value('''new Promise((done) => {
            addEventListener('securitypolicyviolation', () => done(window.ran ? 'ran' : 'refused'));
            const script = document.createElement('script');
            script.append('window.ran = true');
            document.body.append(script);
            if (window.ran) done('ran');
        })'''), 'refused')
        while not self.browser.errors:
            self.browser.evaluate(NEXT_FRAME)
        self.browser.errors.clear()
