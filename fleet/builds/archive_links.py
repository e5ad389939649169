"""Works out what an archive's links stand for, without making any link on disk."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

# As on Linux.
_MOST_HOPS = 40


def copies_for_links(top: Path, links: Mapping[Path, Path]) -> Iterator[tuple[Path, Path]]:
    """Yields each path that the links add below `top`, with the real file or folder behind it.

    As in a build's folder, a link to nothing, or to a folder that holds the link, is left out.
    """
    links = {path: target for path, target in links.items() if not path.exists()}
    if not links:
        return
    children: dict[Path, set[str]] = defaultdict(set)
    for path in links:
        path.parent.mkdir(parents=True, exist_ok=True)
    for path in [*top.rglob("*"), *links]:
        children[path.parent].add(path.name)

    def expand(path: Path, shown: Path, above: frozenset[Path]) -> Iterator[tuple[Path, Path]]:
        source = _followed(shown, links)
        if source and source.exists() and source not in above:
            yield path, source
            for name in sorted(children[source]):
                yield from expand(path / name, source / name, above | {source})

    for path in links:
        yield from expand(path, path, frozenset(path.parents))


def _followed(path: Path, links: Mapping[Path, Path]) -> Path | None:
    """The path with all links resolved. None if the links form a loop."""
    for _ in range(_MOST_HOPS):
        link = next((it for it in [*reversed(path.parents), path] if it in links), None)
        if link is None:
            return path
        path = links[link] / path.relative_to(link)
    return None
