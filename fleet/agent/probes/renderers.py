"""Prints the name of the device on which `opengl` or `vulkan` would draw."""

from __future__ import annotations

import ctypes
import struct
import sys
from ctypes import byref, c_char_p, c_int, c_uint32, c_ulong, c_void_p

_GLX_RGBA, _GLX_DOUBLEBUFFER, _GL_RENDERER, _GL_VERSION = 4, 5, 0x1F01, 0x1F02
_INSTANCE_CREATE_INFO = 1
# VkPhysicalDeviceProperties has five numbers before the name.
_NAME_OFFSET = 20


def opengl() -> str:
    x11, gl = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    x11.XOpenDisplay.restype = gl.glXChooseVisual.restype = gl.glXCreateContext.restype = c_void_p
    x11.XDefaultRootWindow.restype, gl.glGetString.restype = c_ulong, c_char_p
    display = c_void_p(x11.XOpenDisplay(None))
    if not display:
        raise OSError("the display cannot be opened")
    visual = c_void_p(gl.glXChooseVisual(display, 0, (c_int * 3)(_GLX_RGBA, _GLX_DOUBLEBUFFER, 0)))
    context = visual and c_void_p(gl.glXCreateContext(display, visual, None, 1))
    window = c_ulong(x11.XDefaultRootWindow(display))
    if not (context and gl.glXMakeCurrent(display, window, context)):
        raise OSError("no driver gives an OpenGL context")
    name, version = (gl.glGetString(it).decode() for it in (_GL_RENDERER, _GL_VERSION))
    return f"{name}, OpenGL {version}"


def vulkan() -> str:
    loader, instance = ctypes.CDLL("libvulkan.so.1"), c_void_p()
    status = loader.vkCreateInstance(
        struct.pack("i60x", _INSTANCE_CREATE_INFO), None, byref(instance)
    )
    count, device = c_uint32(1), c_void_p()
    if status or loader.vkEnumeratePhysicalDevices(instance, byref(count), byref(device)) < 0:
        raise OSError(f"no Vulkan driver works (status {status})")
    if not device:
        raise OSError("Vulkan finds no device")
    properties = ctypes.create_string_buffer(4096)
    loader.vkGetPhysicalDeviceProperties(device, properties)
    (version,) = struct.unpack_from("I", properties)
    name = properties.raw[_NAME_OFFSET:].partition(b"\0")[0].decode()
    return f"{name}, Vulkan {version >> 22}.{version >> 12 & 0x3FF}"


if __name__ == "__main__":
    try:
        print({"opengl": opengl, "vulkan": vulkan}[sys.argv[1]]())
    except OSError as error:
        sys.exit(str(error))
