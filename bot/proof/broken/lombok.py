"""Java names that Lombok generates, so that a side may remove their source and keep their uses."""

import re
from posixpath import basename

from bot.proof.broken.changes import Changes, family_of
from bot.proof.broken.mentions import files_mentioning

_ACCESSOR = re.compile(r"(get|is|set|with)([A-Z]\w*)")
_ANNOTATIONS = {
    "get": "Getter|Data|Value",
    "is": "Getter|Data|Value",
    "set": "Setter|Data",
    "with": "With|Wither",
    "builder": "Builder|SuperBuilder",
    "toBuilder": "Builder|SuperBuilder",
    "build": "Builder|SuperBuilder",
    "canEqual": "EqualsAndHashCode|Data",
    "log": r"\w*Log\w*|X?Slf4j|Flogger",
}


def is_generated(changes: Changes, name: str, home: str) -> bool:
    """Whether the result has, by an annotation, a name that the file `home` once spelled out."""
    if family_of(home) != "java":
        return False
    if not (accessor := _ACCESSOR.fullmatch(name)):
        kind = "builder" if name == basename(home).replace(".java", "Builder") else name
        return kind in _ANNOTATIONS and _is_annotated(changes, home, kind)
    kind, title = accessor.groups()
    # The field may have moved to a superclass. `setOpen` may be for `boolean isOpen`.
    return any(
        _is_annotated(changes, path, kind)
        and (facts := changes.names(path, changes.in_result(path)))
        and field in facts.bound
        for field in (title[0].lower() + title[1:], title, f"is{title}")
        for path in files_mentioning(changes, field, "java")
    )


def _is_annotated(changes: Changes, path: str, kind: str) -> bool:
    content = changes.content(changes.in_result(path))
    annotation = rf"@(?:lombok[\w.]*\.)?(?:{_ANNOTATIONS[kind]})\b".encode()
    return b"lombok" in content and bool(re.search(annotation, content))
