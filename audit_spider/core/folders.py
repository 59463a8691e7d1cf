"""A built site in a folder."""

from pathlib import Path


def file_at(root: Path, path: str) -> Path | None:
    """The file that a static host serves for a URL's unquoted path. `root` must be resolved."""
    name = path.strip("/")
    exact = [] if path.endswith("/") else [name, f"{name}.html"]
    for candidate in (*exact, f"{name}/index.html".lstrip("/")):
        file = (root / candidate).resolve()
        if file.is_relative_to(root) and file.is_file():
            return file
    return None
