"""Serve the web page's static files from `http/page/`. They hold no data, so they need no token."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The Content Security Policy. The page may load and call only this gateway, may not be framed, and
# may turn a string into markup only through the Trusted Types policy in `drawing.js`.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types drawing"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# Each file's content and media type, by name. They are read once, at import, so that upgrading the
# package cannot make a running gateway serve a page that is newer than its API.
_FILES = {
    file.name: (file.read_bytes(), kind)
    for file in files("sudokuq.http").joinpath("page").iterdir()
    if (kind := _MEDIA_TYPES.get(PurePath(file.name).suffix))
}

PATHS = {"/", *(f"/page/{name}" for name in _FILES)}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def get_page() -> Response:
    return await get_page_file("index.html")


@router.api_route("/page/{name}", methods=["GET", "HEAD"])
async def get_page_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content, media_type = _FILES[name]
    return Response(content, headers=_HEADERS, media_type=media_type)
