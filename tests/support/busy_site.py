"""A page that starts every kind of frame, popup and worker."""

from aiohttp import web

SENDERS = [
    "top",
    "same",
    "cross",
    "nested",
    "popup",
    "noopener",
    "redirected",
    "worker",
    "subworker",
    "shared",
    "service",
]


def busy_site(site):
    """Each target reports to `/hello/NAME` as the first thing that it does."""

    def hello(name):
        return f"fetch('/hello/{name}', {{method: 'POST', body: '{name}'}});"

    for name in ("same", "nested", "popup", "noopener", "redirected"):
        site.page(f"<script>{hello(name)}</script>", f"/{name}")
    site.page(f"<script>{hello('cross')}</script><iframe src='{site.url}/nested'></iframe>", "/cross")
    site["/redirect"] = lambda _: web.Response(status=302, headers={"Location": "/redirected"})
    for name in ("subworker", "shared", "service"):
        site[f"/{name}.js"] = hello(name)
    site["/worker.js"] = hello("worker") + "new Worker('/subworker.js')"
    return site.page(f"""
        <iframe src=/same></iframe><iframe src='{site.other_site}/cross'></iframe>
        <script>{hello("top")}
            // With or without us, Chrome can leave a frame loading for ever if a popup pauses its process.
            onload = () => {{ open('/popup'); open('/noopener', '', 'noopener'); open('/redirect') }};
            new Worker('/worker.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/service.js');
        </script>""")


def all_have_reported(site):
    return {f"/hello/{name}" for name in SENDERS} <= {hit.path for hit in site.hits}
