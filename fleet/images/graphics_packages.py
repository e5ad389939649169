"""What a Unity player needs to draw, for its image and for the process runtime alike."""

from pathlib import Path

_LIBRARIES = "usr/lib/x86_64-linux-gnu"
# Each Debian package, and a file that shows it to be installed.
OPENGL = {
    "xvfb": "usr/bin/Xvfb",
    "libgl1": f"{_LIBRARIES}/libGL.so.1",
    "libgl1-mesa-dri": f"{_LIBRARIES}/dri/swrast_dri.so",
    "libglx-mesa0": f"{_LIBRARIES}/libGLX_mesa.so.0",
    "libxcursor1": f"{_LIBRARIES}/libXcursor.so.1",
    "libxi6": f"{_LIBRARIES}/libXi.so.6",
    "libxinerama1": f"{_LIBRARIES}/libXinerama.so.1",
    "libxrandr2": f"{_LIBRARIES}/libXrandr.so.2",
    "libxss1": f"{_LIBRARIES}/libXss.so.1",
    "libxxf86vm1": f"{_LIBRARIES}/libXxf86vm.so.1",
}
VULKAN = {
    "libvulkan1": f"{_LIBRARIES}/libvulkan.so.1",
    "mesa-vulkan-drivers": f"{_LIBRARIES}/libvulkan_lvp.so",
    # NVIDIA's Vulkan driver loads it.
    "libegl1": f"{_LIBRARIES}/libEGL.so.1",
}


def missing_packages(*, vulkan: bool, root: Path = Path("/")) -> list[str]:
    wanted = OPENGL | (VULKAN if vulkan else {})
    return sorted(name for name, file in wanted.items() if not (root / file).exists())
