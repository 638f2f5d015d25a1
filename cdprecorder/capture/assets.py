"""The styles, images and fonts of a page that loaded before we came, which a viewer needs."""

from functools import partial

from cdprecorder.capture.bodies import BodyFetcher, as_bytes, too_large
from cdprecorder.capture.frames import subtrees
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import AssetKept


def keep_assets(writer: Sink, bodies: BodyFetcher, target: Target, reply: Params | None) -> None:
    """`reply` is that of `Page.getResourceTree`."""

    def keep(url: str, mime: str, content: bytes | str | None) -> None:
        data = as_bytes(content or b"")  # a stylesheet's text, since no label is kept to decode it by
        target.assets_being_read -= 1
        if data and not too_large(len(data)):
            writer.write(AssetKept(url=url, tab=target.tab, mime=mime, body=writer.store(data, mime)))

    for tree in subtrees(reply):
        for resource in tree.get("resources", ()):
            url, size = resource["url"], int(resource.get("contentSize", 0))
            if resource["type"] in ("Stylesheet", "Image", "Font") and not url.startswith("data:"):
                target.assets_being_read += 1
                place = {"frameId": tree["frame"]["id"], "url": url}
                bodies.fetch(
                    target, "Page.getResourceContent", place, size, partial(keep, url, resource["mimeType"])
                )
