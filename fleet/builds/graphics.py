"""Reads how a build draws: its render pipeline, and its graphics APIs."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fleet.agent.run_folder import read_json
from fleet.builds.serialized import BUILD_SETTINGS, UNREADABLE, Read, SerializedFile

_PIPELINES = {
    "Unity.RenderPipelines.HighDefinition.Runtime.dll": "hdrp",
    "Unity.RenderPipelines.Universal.Runtime.dll": "urp",
}
# Unity's GraphicsDeviceType.
_APIS = {2: "d3d11", 4: "null", 8: "gles2", 11: "gles3", 16: "metal", 17: "opengl"}
_APIS |= {18: "d3d12", 21: "vulkan"}


def render_pipeline(data: Path) -> str | None:
    """By the packages that the build has. A project rarely keeps one that it does not use."""
    listed = read_json(data / "ScriptingAssemblies.json").get("names")
    names = [it.name for it in data.glob("Managed/*.dll")]
    names += listed if isinstance(listed, list) else []
    return next(
        (it for name, it in _PIPELINES.items() if name in names), "built-in" if names else None
    )


def graphics_apis(files: Mapping[str, Read]) -> list[str]:
    """They are the last field of BuildSettings: a count, and so many numbers."""
    with suppress(*UNREADABLE):
        managers = SerializedFile(files["globalgamemanagers"])
        (place,) = managers.objects[BUILD_SETTINGS].values()
        fields = managers.content(place, 16 << 20).data
        for count in range(1, len(_APIS) + 1):
            length, *numbers = struct.unpack(f"<{count + 1}i", fields[-4 * (count + 1) :])
            if length == count and set(numbers) <= set(_APIS):
                return [_APIS[it] for it in numbers]
    return []
