"""The options of every command with a browser, which reach it as one argument, `browser`."""

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.options import bundle
from cdprecorder.cli.paths import PATH

browser_options = bundle(
    "browser",
    BrowserOptions,
    click.option("--browser", "browser_path", metavar="PATH", help="The browser to launch."),
    click.option("--browser-arg", "browser_args", multiple=True, metavar="ARG", help="An extra argument for it."),
    click.option("--headed", "browser_headed", is_flag=True, help="Show its window."),
    click.option("--attach", "browser_attach", metavar="URL", help="Use a running browser, and leave it running."),
    click.option("--storage-state", "browser_storage_state", metavar="FILE", type=PATH,
                 help="Start logged in, from Playwright's file of cookies and storage."),
    click.option("--ignore-https-errors", "browser_ignore_https_errors", is_flag=True,
                 help="Accept self-signed HTTPS."),
    click.option("--secure-origin", "browser_secure_origins", multiple=True, metavar="ORIGIN",
                 help="Treat this plain-HTTP origin as secure, so that WebMCP exists there."),
    click.option("--allow-origin", "browser_allowed_origins", multiple=True, metavar="ORIGIN",
                 help="Let an agent connect from this origin, such as chrome-extension://ID."),
    click.option("--own-browsers", "browser_own_browsers", is_flag=True,
                 help="Leave the browsers that an agent launches alone, and record only the one at CDP_URL."),
)  # fmt: skip
