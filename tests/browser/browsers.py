"""Starts a headless browser and drives it with real keys and clicks: Chromium by its DevTools pipe, Firefox by BiDi.

Name lookups are off in both, and so are telemetry, updates and other background requests.
"""
import atexit
import base64
import itertools
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import threading
import urllib.parse

# A key's code in Chromium, and its character in WebDriver.
KEYS = {'Tab': (9, '\ue004'), 'Enter': (13, '\ue006'), 'PageUp': (33, '\ue00e'), 'PageDown': (34, '\ue00f'),
        'End': (35, '\ue010'), 'Home': (36, '\ue011'), 'ArrowLeft': (37, '\ue012'), 'ArrowUp': (38, '\ue013'),
        'ArrowRight': (39, '\ue014'), 'ArrowDown': (40, '\ue015')}


class Browser:
    """`errors` collects the pages' exceptions and breaches of their policy."""

    def __init__(self, command, folder, environment=(), **streams):
        self.errors = []
        self.numbers = itertools.count(1)
        variables = {'PATH': os.environ['PATH'], 'HOME': str(folder), 'TMPDIR': str(folder), **dict(environment)}
        self.process = subprocess.Popen(command, env=variables, start_new_session=True, **streams)
        atexit.register(self.close)

    def close(self):
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def wait_for(self, is_wanted):
        while not is_wanted(message := json.loads(self.receive())):
            self.note(message.get('method'), message.get('params'))
        return message

    def call(self, method, envelope=(), **parameters):
        number = next(self.numbers)
        self.send(json.dumps({'id': number, 'method': method, 'params': parameters, **dict(envelope)}).encode())
        reply = self.wait_for(lambda message: message.get('id') == number)
        if 'error' in reply or 'exceptionDetails' in reply['result']:
            raise RuntimeError(f'{method} {parameters}: {reply}')
        return reply['result']


class Chromium(Browser):
    def __init__(self, folder):
        flags = ['--headless', '--disable-gpu', '--no-first-run', '--disable-quic', '--disable-background-networking',
                 '--disable-component-update', '--disable-sync', '--disable-breakpad', '--disable-extensions',
                 '--disable-domain-reliability', '--no-pings', '--no-proxy-server', '--disable-smooth-scrolling',
                 '--host-resolver-rules=MAP * ~NOTFOUND', '--remote-debugging-pipe', f'--user-data-dir={folder}/profile']
        if os.geteuid() == 0:
            flags.append('--no-sandbox')
        # It takes commands on descriptor 3, and answers on 4.
        super().__init__(['sh', '-c', 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', 'sh', *flags, 'about:blank'], folder,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.unread = b''
        target = self.call('Target.createTarget', url='about:blank')['targetId']
        self.session = {'sessionId': self.call('Target.attachToTarget', targetId=target, flatten=True)['sessionId']}
        for domain in 'Page', 'Runtime', 'Log':
            self.in_page(f'{domain}.enable')
        self.in_page('Emulation.setFocusEmulationEnabled', enabled=True)

    def send(self, message):
        self.process.stdin.write(message + b'\0')
        self.process.stdin.flush()

    def receive(self):
        while b'\0' not in self.unread:
            if not (more := self.process.stdout.read1()):
                raise RuntimeError('Chromium has ended, or is not installed')
            self.unread += more
        message, _, self.unread = self.unread.partition(b'\0')
        return message

    def note(self, event, details):
        if event == 'Runtime.exceptionThrown' or (event == 'Log.entryAdded' and details['entry']['level'] == 'error'):
            self.errors.append(details)

    def in_page(self, method, **parameters):
        return self.call(method, self.session, **parameters)

    def load(self, url):
        self.in_page('Page.navigate', url=url)
        self.evaluate('document.readyState === "complete" || new Promise((done) => addEventListener("load", () => done()))')

    def evaluate(self, expression):
        return self.in_page('Runtime.evaluate', expression=expression, awaitPromise=True)['result'].get('value')

    def resize(self, width, height):
        self.in_page('Emulation.setDeviceMetricsOverride', width=width, height=height, deviceScaleFactor=1, mobile=False)

    def press(self, key):
        code = KEYS[key][0] if key in KEYS else 0
        text = '\r' if key == 'Enter' else '' if key in KEYS else key
        self.in_page('Input.dispatchKeyEvent', type='keyDown', key=key, windowsVirtualKeyCode=code, text=text)
        self.in_page('Input.dispatchKeyEvent', type='keyUp', key=key, windowsVirtualKeyCode=code)

    def click(self, x, y):
        for kind in 'mousePressed', 'mouseReleased':
            self.in_page('Input.dispatchMouseEvent', type=kind, x=x, y=y, button='left', clickCount=1)

    def screenshot(self):
        return base64.b64decode(self.in_page('Page.captureScreenshot')['data'])


class WebSocket:
    """As much of a client as one peer on loopback needs."""

    def __init__(self, url):
        address = urllib.parse.urlsplit(url)
        with socket.create_connection(('127.0.0.1', address.port)) as connection:
            self.stream = connection.makefile('rwb')
        self.stream.write(f'GET /session HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\n'
                          'Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n'
                          f'Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n\r\n'.encode())
        self.stream.flush()
        if b' 101 ' not in (status := self.stream.readline()):
            raise RuntimeError(f'{url} answered {status}')
        while self.stream.readline().strip():
            pass

    def send(self, message):
        size = len(message)
        length = bytes([0x80 | size]) if size < 126 else struct.pack('!BH', 0x80 | 126, size)
        mask = os.urandom(4)
        self.stream.write(b'\x81' + length + mask + bytes(a ^ b for a, b in zip(message, itertools.cycle(mask))))
        self.stream.flush()

    def receive(self):
        message = b''
        while True:
            flags, size = struct.unpack('BB', self.stream.read(2))
            if size >= 126:
                size = int.from_bytes(self.stream.read(2 if size == 126 else 8), 'big')
            message += self.stream.read(size)
            if flags & 0x80:
                return message


class Firefox(Browser):
    # Its remote agent turns more off by itself, but only once it has started.
    PREFERENCES = {
        'network.dns.disabled': True, 'network.proxy.type': 0, 'network.trr.mode': 5,
        'network.captive-portal-service.enabled': False, 'network.connectivity-service.enabled': False,
        'toolkit.telemetry.enabled': False, 'toolkit.telemetry.unified': False,
        'datareporting.policy.dataSubmissionEnabled': False, 'datareporting.healthreport.uploadEnabled': False,
        'datareporting.usage.uploadEnabled': False, 'app.normandy.enabled': False,
        'app.update.disabledForTesting': True, 'extensions.update.enabled': False,
        'extensions.systemAddon.update.enabled': False, 'media.gmp-manager.updateEnabled': False,
        'services.settings.server': 'data:,#remote-settings-dummy/v1', 'dom.push.connection.enabled': False,
        'browser.safebrowsing.update.enabled': False, 'browser.region.network.url': '',
        'browser.newtabpage.enabled': False, 'browser.startup.page': 0, 'general.smoothScroll': False,
        'dom.ipc.processPrelaunch.enabled': False,
    }

    def __init__(self, folder, preferences=()):
        (folder / 'user.js').write_text(''.join(f'user_pref({json.dumps(name)}, {json.dumps(value)});\n'
                                                for name, value in {**self.PREFERENCES, **dict(preferences)}.items()))
        program = shutil.which('firefox-esr') or 'firefox'
        super().__init__([program, '--headless', '--no-remote', '--profile', folder, '--remote-debugging-port=0'], folder,
                         {'MOZ_REMOTE_SETTINGS_DEVTOOLS': '1', 'MOZ_CRASHREPORTER_DISABLE': '1'},
                         stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        addresses = (re.search(r'BiDi listening on (ws://\S+)', line) for line in self.process.stderr)
        address = next(filter(None, addresses), None)
        if not address:
            raise RuntimeError('Firefox ended before it could be driven')
        threading.Thread(target=self.process.stderr.read, daemon=True).start()
        connection = WebSocket(address[1])
        self.send, self.receive = connection.send, connection.receive
        self.call('session.new', capabilities={})
        self.call('session.subscribe', events=['log.entryAdded'])
        self.context = self.call('browsingContext.create', type='tab')['context']

    def note(self, event, details):
        if event == 'log.entryAdded' and details['level'] == 'error':
            self.errors.append(details)

    def load(self, url):
        self.call('browsingContext.navigate', context=self.context, url=url, wait='complete')

    def evaluate(self, expression):
        reply = self.call('script.evaluate', expression=expression, target={'context': self.context}, awaitPromise=True)
        return reply['result'].get('value')

    def resize(self, width, height):
        self.call('browsingContext.setViewport', context=self.context, viewport={'width': width, 'height': height})

    def perform(self, device, *actions):
        self.call('input.performActions', context=self.context,
                  actions=[{'type': device, 'id': device, 'actions': actions}])

    def press(self, key):
        value = KEYS[key][1] if key in KEYS else key
        self.perform('key', {'type': 'keyDown', 'value': value}, {'type': 'keyUp', 'value': value})

    def click(self, x, y):
        self.perform('pointer', {'type': 'pointerMove', 'x': round(x), 'y': round(y)},
                     {'type': 'pointerDown', 'button': 0}, {'type': 'pointerUp', 'button': 0})

    def screenshot(self):
        return base64.b64decode(self.call('browsingContext.captureScreenshot', context=self.context)['data'])
