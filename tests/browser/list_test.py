"""Finding a case: the list, the search, links and the Back button."""
import reports
from page import PageTest
from reports import case


class List(PageTest):
    def test_20000_cases_are_searched_filtered_and_walked_by_keyboard(self):
        self.open(reports.big())
        self.assertEqual([self.text('#match-count'), self.text('h3')], ['20,001 of 20,001', 'Case500'])
        self.press('/', 'Enter', 'End')
        self.assertEqual(self.text('[aria-selected=true] .name'), 'Case19998')
        self.assertLess(len(self.texts('.row')), 50)
        self.press('/', *'E1999 su')
        self.assertEqual([self.text('#match-count'), self.text('h3')], ['11 of 20,001', 'Case19999'])
        self.press('ArrowDown', 'ArrowDown')
        self.assertEqual(self.value('location.hash'), '#q=E1999+su&suite=suite&case=Case1999')
        self.click('.chip.failed')
        self.assertEqual([self.text('#match-count'), self.text('h3')], ['1 of 20,001', 'Case19999'])
        self.click('.bucket-cases > button')
        self.assertEqual([self.text('#match-count'), self.value('location.hash')], ['4 of 20,001', '#bucket=9f2c41d0'])

    def test_the_exact_name_comes_first(self):
        for search in 'Codes/Basket.Totals/1', 'totals/1':
            self.open(reports.shop())
            self.press('/', *search)
            self.assertEqual(self.text('h3'), 'Codes/Basket.Totals/1')
            self.assertEqual(self.texts('.name')[:2], ['Codes/Basket.Totals/1', 'Codes/Basket.Totals/100'])

    def test_the_title_of_a_bucket_finds_its_cases(self):
        for search in 'price_of', 'null+dereference+in+price_of':
            self.open(reports.shop(), f'#q={search}')
            self.assertEqual(self.text('#match-count'), '150 of 270')

    def test_a_link_to_a_missing_case_says_so(self):
        self.open(reports.shop(), '#suite=shop_test&case=Gone')
        self.assertEqual(self.text('#detail'), 'This report has no case Gone in shop_test.')
        self.assertEqual(self.texts('[aria-selected=true]'), [])
        self.navigate('location.hash = "bucket=0ld"')
        self.assertEqual(self.text('#detail'), 'This report has no bucket 0ld.')

    def test_a_link_opens_its_case_even_if_its_filter_hides_it(self):
        self.open(reports.shop(), '#status=passed&case=Codes/Basket.Totals/21')
        self.assertEqual(self.text('h3'), 'Codes/Basket.Totals/21')

    def test_a_link_with_a_search_or_filter_shows_the_list(self):
        for fragment in '#q=refund', '#status=passed':
            self.open(reports.shop(), fragment, width=320)
            self.assertTrue(self.is_in_view('#list'))
        self.open(reports.shop(), width=320)
        self.assertFalse(self.is_in_view('#list'))
        self.navigate('location.hash = "order=slowest"')
        self.assertTrue(self.is_in_view('#list'))

    def test_back_returns_to_the_earlier_view(self):
        self.open(reports.shop())
        self.press('/', *'bill')
        self.click('.bucket > summary')
        top = self.value('scrollY')
        self.click('.bucket-cases .link')
        self.assertEqual(self.text('h3'), 'Sums/Refund.Balances/10')
        self.navigate('history.back()')
        self.assertEqual([self.value('one("#search").value'), self.text('#match-count')], ['bill', '80 of 270'])
        self.assertEqual(self.value('scrollY'), top)
        self.navigate('history.back()')
        self.assertEqual(self.text('#match-count'), '270 of 270')

    def test_slowest_first_counts_a_hang_before_a_retry(self):
        self.open(reports.retried(), '#order=slowest')
        self.assertEqual(list(zip(self.texts('.name'), self.texts('.row .time'))),
                         [('Hangs', '3 s'), ('Twice', '2.5 s'), ('Steady', '500 ms')])

    def test_long_names_keep_the_part_that_differs(self):
        long = 'AVeryLongNameThatManyCasesShare' * 3
        parts = 'End/17', 'End/18', 'North', 'South', 'Gcc', 'Clang'
        names = [long + part for part in parts[:2]] + [f'M{long}{part}{long}' for part in parts[2:4]]
        folder = reports.made_up([case(name) for name in names + [part + long for part in parts[4:]]])
        for width in 1200, 320:
            self.open(folder, width=width)
            for part, shown in zip(parts, self.texts('.name'), strict=True):
                self.assertIn(part, shown)
            self.assertTrue(self.value('all(".name").every((name) => name.scrollWidth <= name.clientWidth)'))
            self.assertLessEqual(self.value('document.documentElement.scrollWidth'), width)
