"""Builds stages on a Docker engine, skipping those that it has."""

import re
import tempfile
from collections import deque
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from docker import DockerClient
from docker.errors import APIError, DockerException, NotFound

from fleet.common.download_settings import proxy_arguments, settings_files, without_passwords
from fleet.common.errors import HostError, InputError
from fleet.common.file_lock import locked
from fleet.common.filesets import File, FileSet, under, write_tar
from fleet.common.progress import Reporter
from fleet.images import ledger
from fleet.images.bootstrap import write_rootfs
from fleet.images.debian_mirror import SUITE, Mirror, can_check_signature
from fleet.images.stages import REPOSITORY, Base, Stage
from fleet.images.templates import fill

DEFAULT_BASE = f"debian:{SUITE}-slim"
BOOTSTRAPPED_BASE = f"{REPOSITORY}/base:{SUITE}"
_PLATFORM = "linux/amd64"
_SILENCE_SECONDS = 3600
_BUILDER_CHATTER = re.compile(
    r"(Step|STEP) \d|\[\d+/\d+\] |--?->|COMMIT |[0-9a-f]{64}$"
    r"|Removing intermediate|Successfully (built|tagged)"
)


class ImageBuilder:
    def __init__(self, client: DockerClient, reporter: Reporter) -> None:
        self._client = client
        self._reporter = reporter
        # docker-py would ask every credential store before a build, whose base is already here.
        client.api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]
        self.built: list[str] = []

    def image_id(self, tag: str) -> str | None:
        try:
            return self._client.images.get(tag).id
        except NotFound:
            return None

    def base(self, chosen: str | None = None) -> Base:
        """The chosen image; else Debian's own; else one made from Debian's packages."""
        with locked("the base image", self._reporter):
            # One that was bootstrapped comes first, since later stages were built on it.
            for tag in [chosen] if chosen else [BOOTSTRAPPED_BASE, DEFAULT_BASE]:
                if (found := self.image_id(tag)) and self._is_for_x86_64(tag):
                    ledger.note_used(tag)
                    return Base(tag, found)
            tag = chosen or DEFAULT_BASE
            if not self._pull(tag):
                if chosen:
                    raise InputError(
                        f"The base image {chosen} is not on this engine and cannot be pulled.",
                        "Check its name, or leave out --base-image.",
                    )
                tag = self._bootstrap()
            return Base(tag, self.image_id(tag) or "")

    def ensure(self, image: Stage) -> str:
        """Returns the image's id."""
        self._ensure(image)
        for stage in image.chain():
            ledger.note_used(stage.tag)
        return self.image_id(image.tag) or ""

    def _ensure(self, stage: Stage) -> None:
        with locked(stage.tag, self._reporter), ExitStack() as afterwards:
            if self.image_id(stage.tag):
                return
            for source in stage.earlier():
                self._ensure(source)
                if source.downloads:
                    afterwards.callback(self._remove, source.tag)
            settings = under("settings", settings_files()) if stage.downloads else {}
            with self._reporter.step(stage.title):
                try:
                    self._build(stage.tag, stage.dockerfile(), {**stage.context, **settings})
                except HostError:
                    # Another user of this engine may have built the same, and cleared up.
                    if not self.image_id(stage.tag):
                        raise

    def _is_for_x86_64(self, tag: str) -> bool:
        return self._client.images.get(tag).attrs.get("Architecture") in ("amd64", "x86_64")

    def _pull(self, tag: str) -> bool:
        pull = partial(self._client.api.pull, tag, stream=True, decode=True, platform=_PLATFORM)
        with self._reporter.step(f"Looking for {tag} in its registry"), suppress(APIError):
            try:
                events = pull()
            except DockerException as error:
                if "Credentials store" not in str(error):
                    raise
                events = pull(auth_config={})  # A public image needs no login.
            for event in events:
                self._reporter.detail(str(event.get("status", "")))
        return self.image_id(tag) is not None and self._is_for_x86_64(tag)

    def _bootstrap(self) -> str:
        mirror = Mirror.find()
        if not can_check_signature():
            self._reporter.warn(
                "Debian's signature cannot be checked without gpgv and debian-archive-keyring, so "
                f"only https vouches for the packages from {mirror.public_address}."
            )
        title = "No registry answers: making the base image from Debian's packages"
        with self._reporter.step(title), tempfile.TemporaryDirectory() as scratch:
            rootfs = Path(scratch, "rootfs.tar")
            write_rootfs(mirror, rootfs)
            self._build(BOOTSTRAPPED_BASE, fill("base"), {"rootfs.tar": File(rootfs)})
        return BOOTSTRAPPED_BASE

    def _build(self, tag: str, dockerfile: str, files: FileSet) -> None:
        output: deque[str] = deque(maxlen=15)
        # The last image of each FROM. Untagged, it would stay behind, settings and all.
        tips: list[str] = []
        with tempfile.TemporaryFile() as context:
            write_tar({**files, "Dockerfile": File(dockerfile.encode())}, context)
            context.seek(0)
            events = self._client.api.build(
                fileobj=context,
                custom_context=True,
                tag=tag,
                # The host's network has the user's DNS, VPN and local proxy.
                network_mode="host",
                buildargs=proxy_arguments(),
                # A cached step could belong to another build, which may remove it meanwhile.
                nocache=True,
                platform=_PLATFORM,
                rm=True,
                forcerm=True,
                decode=True,
                timeout=_SILENCE_SECONDS,
            )
            try:
                for event in events:
                    if "error" in event:
                        raise _build_failure(tag, [*output, event["error"]])
                    for line in _lines(event.get("stream", "")):
                        if re.match(r"(\[\S+ )?(Step|STEP) \S+ ?: FROM", line):
                            tips.append("")
                        elif tips and (made := re.fullmatch(r"--?-> ([0-9a-f]{12})", line)):
                            tips[-1] = made[1]
                        elif not _BUILDER_CHATTER.match(line):
                            output.append(line)
                            self._reporter.detail(line)
            finally:
                for tip in filter(None, tips):
                    self._remove_if_untagged(tip)
        ledger.note_built(tag)
        self.built.append(tag)

    def _remove_if_untagged(self, image: str) -> None:
        with suppress(NotFound):
            if not self._client.images.get(image).tags:
                # After an interruption a container still has it, and it is left to `fleet prune`.
                ledger.note_built(image)
                self._remove(image)

    def _remove(self, tag: str) -> None:
        with suppress(APIError):
            self._client.api.remove_image(tag)
            ledger.forget(tag)


def _lines(text: str) -> list[str]:
    plain = without_passwords(re.sub(r"\x1b\[[0-9;]*m", "", text))
    return [line.strip() for line in plain.splitlines() if line.strip()]


def _build_failure(tag: str, output: list[str]) -> HostError:
    text = "\n".join(f"  {line}" for line in output)
    if "no space left" in text.lower():
        fix = "Docker's disk is full. Free some of it, for example with `fleet prune`."
    elif "exec format error" in text.lower():
        fix = "This engine must emulate x86-64 to build. Install qemu-user-static, or use --host."
    else:
        fix = (
            "If a download failed, check the proxy, index and CA settings (docs/images.md) and "
            "try again. Finished stages are kept."
        )
    return HostError(f"Building {tag} failed:\n{text}", fix)
