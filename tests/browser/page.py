"""What a test of the page can do and see."""
import json
import unittest

# Events such as scroll and toggle arrive with the next frame.
NEXT_FRAME = 'new Promise((done) => requestAnimationFrame(() => setTimeout(done)))'


class PageTest(unittest.TestCase):
    browser = None  # all tests share one, since it takes seconds to start
    maxDiff = None

    def tearDown(self):
        errors, self.browser.errors = self.browser.errors, []
        self.assertEqual(errors, [])

    def open(self, folder, fragment='', width=1200):
        self.browser.load('about:blank')
        self.browser.resize(width, 700)
        self.browser.load((folder / 'report.html').as_uri() + fragment)
        self.browser.evaluate(NEXT_FRAME)

    def value(self, expression):
        """In the expression, `one` and `all` find elements by a selector."""
        return json.loads(self.browser.evaluate(f'''(async () => {{
            const one = (selector) => document.querySelector(selector);
            const all = (selector) => [...document.querySelectorAll(selector)];
            return JSON.stringify(await ({expression}) ?? null);
        }})()'''))

    def texts(self, selector):
        return self.value(f'all({selector!r}).map((element) => element.textContent)')

    def text(self, selector):
        return self.value(f'one({selector!r})?.textContent')

    def box(self, selector):
        return self.value(f'one({selector!r}).getBoundingClientRect()')

    def is_in_view(self, selector):
        return -1 <= self.box(selector)['top'] < self.value('innerHeight') - 100

    def press(self, *keys):
        for key in keys:
            self.browser.press(key)
        self.browser.evaluate(NEXT_FRAME)

    def tab_to(self, selector):
        for _ in range(40):
            self.browser.press('Tab')
            if self.value(f'document.activeElement.matches({selector!r})'):
                return
        self.fail(f'Tab does not reach {selector}')

    def click(self, selector, across=0.5, down=0.5):
        self.value(f'one({selector!r}).scrollIntoView({{ block: "nearest" }})')
        box = self.box(selector)
        self.browser.click(box['left'] + box['width'] * across, box['top'] + box['height'] * down)
        self.browser.evaluate(NEXT_FRAME)

    def navigate(self, expression):
        """Within the page. It never ends if the page is left."""
        self.value(f'new Promise((done) => {{ addEventListener("hashchange", () => done()); {expression}; }})')
        self.browser.evaluate(NEXT_FRAME)
