"""Turns the sample into other builds, and packs builds as people do."""

import lzma
import struct
import tarfile
import zipfile

import cramjam

from fleet.sample.scene_files import behavior_parameters, scene_files

BALL = behavior_parameters("BallBalance", observations=6, actions=2)
CAMERA = ("CameraSensorComponent", b"")


def data_of(executable):
    return executable.with_name(f"{executable.stem}_Data")


def set_scene(executable, *components, unity="2023.2.0f1", apis=(17, 21)):
    """Its scripts then add no camera of their own."""
    data = data_of(executable)
    (data / "Managed/Assembly-CSharp.dll").write_bytes(b"MZ")
    for name, content in scene_files(unity, components, apis).items():
        (data / name).write_bytes(content)


def use_hdrp(executable):
    (data_of(executable) / "Managed/Unity.RenderPipelines.HighDefinition.Runtime.dll").touch()


def set_package(executable, old, new):
    def entry(text):
        return bytes([2 * len(text) + 1]) + text.encode("utf-16-le")

    path = data_of(executable) / "Managed/Unity.ML-Agents.dll"
    start, _, end = path.read_bytes().rpartition(entry(old))
    path.write_bytes(start + entry(new) + end)


def bundle_scenes(executable, method):
    """Moves the scene files into data.unity3d, in blocks of 100 bytes."""
    content, entries = b"", b""
    names = ["globalgamemanagers", "globalgamemanagers.assets", "level0"]
    for name in names:
        path = data_of(executable) / name
        entries += struct.pack(">QQI", len(content), path.stat().st_size, 4) + name.encode() + b"\0"
        content += path.read_bytes()
        path.unlink()
    pieces = [content[start : start + 100] for start in range(0, len(content), 100)]
    blocks = [_compressed(piece, method) for piece in pieces]
    flag = {"none": 0, "lzma": 1, "lz4": 2}[method]
    index = bytes(16) + struct.pack(">I", len(blocks))
    for piece, block in zip(pieces, blocks, strict=True):
        index += struct.pack(">IIH", len(piece), len(block), flag)
    index += struct.pack(">I", len(names)) + entries
    head = b"UnityFS\0" + struct.pack(">I", 7) + b"5.x.x\0" + b"2023.2.0f1\0"
    head += struct.pack(">QIII", 0, len(index), len(index), 0x40)
    whole = head + bytes(-len(head) % 16) + index + b"".join(blocks)
    (data_of(executable) / "data.unity3d").write_bytes(whole)


def _compressed(piece, method):
    if method == "lzma":
        packed = lzma.compress(piece, lzma.FORMAT_ALONE)
        return packed[:5] + packed[13:]
    return bytes(cramjam.lz4.compress_block(piece, store_size=False)) if method == "lz4" else piece


def zipped(folder, archive, *, prefix="", separator="/", extra=()):
    """With no file modes."""
    files = {
        prefix + path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in (files | dict(extra)).items():
            packed.writestr(zipfile.ZipInfo(name.replace("/", separator)), content)
    return archive


def tarred(folder, archive, name="."):
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(folder, name)
    return archive
