"""The timeline."""
import reports
from page import PageTest


class Timeline(PageTest):
    def ink_at(self, across):
        """How many solid pixels the canvas has in one column, below its axis."""
        return self.value(f'''one('canvas').getContext('2d').getImageData(one('canvas').width * {across}, 24, 1, 26).data
                              .filter((byte, index) => index % 4 === 3 && byte > 200).length''')

    def test_a_slow_case_stands_out_among_20000(self):
        self.open(reports.big())
        self.assertEqual([self.ink_at(0.3), self.ink_at(0.61), self.ink_at(0.9)], [0, 20, 0])
        self.click('canvas', across=0.61, down=0.7)
        self.assertEqual(self.text('h3'), 'Slow')

    def test_a_bar_opens_its_own_attempt(self):
        self.open(reports.retried())
        self.click('canvas', across=0.95, down=0.7)
        self.assertEqual(self.texts('.attempt[open] .message'), ['the second time'])
        link = self.value('location.hash')
        self.click('canvas', across=0.6, down=0.7)
        self.assertEqual(self.texts('.attempt[open] .message'), ['the first time'])
        self.open(reports.retried(), link)
        self.assertEqual(self.texts('.attempt[open] .message'), ['the second time'])

    def test_bars_are_chosen_and_opened_by_keyboard(self):
        self.open(reports.big(), '#case=Case9999')
        self.tab_to('canvas')
        self.assertEqual(self.text('#timeline-bar'), 'Case9999 · failed · 1 ms · suite · run')
        self.press('ArrowRight')
        self.assertRegex(self.text('#timeline-bar'), '^Case10000 ')
        self.press('PageDown', 'PageDown')
        self.assertRegex(self.text('#timeline-bar'), '^Slow · passed · 1.5 s')
        self.press('Enter')
        self.assertEqual(self.text('h3'), 'Slow')

    def test_keys_zoom_and_change_the_slot(self):
        self.open(reports.shop())
        self.assertRegex(self.text('#timeline-use'), '^2 slots')
        self.assertEqual(self.text('#timeline-note'), '')
        self.tab_to('canvas')
        for key, slot in ('ArrowDown', 1), ('ArrowUp', 0):
            self.press(key)
            self.assertRegex(self.text('#timeline-bar'), f'slot {slot}$')
        whole_run = self.value('one("canvas").toDataURL()')
        self.press('+')
        self.assertFalse(self.value('one("canvas").toDataURL()') == whole_run)
        self.press('Home')
        self.assertTrue(self.value('one("canvas").toDataURL()') == whole_run)

    def test_a_merge_has_a_row_for_each_shard_and_says_what_it_lacks(self):
        run = "cordon run shop_test -k 'name:Sums/*' --no-history"
        self.open(reports.of_subject('shop_test', f'{run} --shard 1/2 --json 1.json; {run} --shard 2/2 --json 2.json;'
                                                  f'{run} --variant arm --json 3.json;'
                                                  'cordon merge ?.json --html report.html'), '#status=passed')
        self.assertIn('laid end to end', self.text('#timeline-note'))
        self.tab_to('canvas')
        self.press('ArrowUp', 'ArrowUp')
        rows = set()
        for _ in range(3):
            rows.add(self.text('#timeline-bar').split(' · ')[-1])
            self.press('ArrowDown')
        self.assertEqual(rows, {'shard 1', 'shard 2', 'arm'})

    def test_a_run_without_attempts_gives_the_reason(self):
        self.open(reports.made_up([{'name': 'Later', 'status': 'skipped'}]))
        self.assertEqual(self.text('#timeline-note'), 'There is no timeline, because no case ran.')
