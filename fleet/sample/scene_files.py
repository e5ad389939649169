"""Writes just enough of Unity's serialised files for a build to be read as a real one is."""

import struct
from collections.abc import Sequence

from fleet.builds.serialized import BUILD_SETTINGS, MONO_BEHAVIOUR, MONO_SCRIPT

_LINUX_X86_64 = 24
_OPENGL_AND_VULKAN = (17, 21)
_SCRIPTS = "globalgamemanagers.assets"


def scene_files(
    unity_version: str,
    components: Sequence[tuple[str, bytes]],
    apis: Sequence[int] = _OPENGL_AND_VULKAN,
) -> dict[str, bytes]:
    """For one scene with these components, each a script's name and its fields."""
    scripts = [_text(name) for name, _ in components]
    behaviours = [
        struct.pack("<12xiiq", 1, 1, number) + _text("") + fields
        for number, (_, fields) in enumerate(components, 1)
    ]
    settings = _text(unity_version) + struct.pack(f"<{len(apis) + 1}i", len(apis), *apis)
    return {
        "globalgamemanagers": _file(unity_version, BUILD_SETTINGS, [settings]),
        _SCRIPTS: _file(unity_version, MONO_SCRIPT, scripts),
        "level0": _file(unity_version, MONO_BEHAVIOUR, behaviours),
    }


def behavior_parameters(name: str, observations: int, actions: int) -> tuple[str, bytes]:
    """With continuous actions, and the Behavior Type Default."""
    sizes = struct.pack("<9i", observations, 1, actions, 0, 1, actions, 0, 1, 1)
    return "BehaviorParameters", sizes + bytes(20) + _text(name) + bytes(20)


def _text(text: str) -> bytes:
    encoded = text.encode()
    return struct.pack("<i", len(encoded)) + encoded + bytes(-len(encoded) % 4)


def _file(unity_version: str, class_id: int, objects: list[bytes]) -> bytes:
    """In format 22."""
    tables = unity_version.encode() + struct.pack("<xi?ii3x", _LINUX_X86_64, False, 1, class_id)
    tables += bytes(32 if class_id == MONO_BEHAVIOUR else 16) + struct.pack("<i", len(objects))
    content = b""
    for number, fields in enumerate(objects, 1):
        tables += bytes(-len(tables) % 4) + struct.pack(
            "<qqIi", number, len(content), len(fields), 0
        )
        content += fields
    tables += struct.pack("<ii21x", 0, 1) + _SCRIPTS.encode() + bytes(6)
    start = 48 + len(tables)
    return (
        struct.pack(">8xI8xIqq8x", 22, len(tables), start + len(content), start) + tables + content
    )
