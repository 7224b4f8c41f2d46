"""A timeline as one HTML page that needs nothing beside it."""

import base64
import hashlib
import html
import json
from datetime import date
from pathlib import Path
from string import Template
from tempfile import NamedTemporaryFile

from plotly.offline import get_plotlyjs

from clintemp.core.errors import InputError
from clintemp.store.timeline import Timeline
from clintemp.view.content import content_of

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("chart.css", "details.css", "page.css")
_SCRIPTS = ("elements.js", "history.js", "chart.js", "rows.js", "details.js", "page.js")


def render_page(timeline: Timeline) -> str:
    library, script = get_plotlyjs(), "\n".join(map(_asset, _SCRIPTS))
    content = json.dumps(content_of(timeline), default=date.isoformat, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        allowed_scripts=" ".join(map(_hash_source, (library, script))),
        style="\n".join(map(_asset, _STYLES)),
        # Without a "<", no text can end its element or open a comment.
        content=content.replace("<", r"\u003c"),
        library=library,
        script=script,
    )


def render_frame(timeline: Timeline) -> str:
    """For a notebook. The sandbox keeps the page and the notebook out of each other's reach."""
    page = html.escape(render_page(timeline))
    style = "width:100%;height:720px;border:1px solid #ccc"
    return f'<iframe title="Timeline" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def write_page(timeline: Timeline, path: Path) -> None:
    """Through a temporary file, which only its owner can read, whatever the mode of a file that it replaces."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("The page's name must end in .html, such as --output timeline.html.")
    page = render_page(timeline).encode()
    try:
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:
            try:
                file.write(page)
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        # The file's own name often holds the patient's id.
        raise InputError(
            f"Can't write the page in {path.parent}: {error.strerror}. Change --output."
        ) from None


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
