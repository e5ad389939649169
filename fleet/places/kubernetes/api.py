"""One namespace of a cluster, through the official client."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import urllib3

from fleet.common.errors import HostError, InputError, Unreachable
from fleet.settings.table import Settings

Manifest = dict[str, Any]

_GROUPS = {
    "Event": ("api/v1", "events"),
    "Job": ("apis/batch/v1", "jobs"),
    "NetworkPolicy": ("apis/networking.k8s.io/v1", "networkpolicies"),
    "PersistentVolumeClaim": ("api/v1", "persistentvolumeclaims"),
    "Pod": ("api/v1", "pods"),
    "Secret": ("api/v1", "secrets"),
    "Service": ("api/v1", "services"),
}
_SECONDS = (10, 60)
_STRICT_TLS = re.compile(
    r"Missing (Authority|Subject) Key Identifier|not marked critical|key usage extension"
)
_OLD_AUTHORITY = (
    "Python 3.13 and later refuse the certificates of some older clusters, as on EKS. "
    "Install Fleet with Python 3.12."
)
_FIXES = {
    401: "Log in to the cluster again.",
    403: "Ask for the rights in docs/kubernetes.md, or choose another --namespace.",
    404: "Check --namespace.",
    409: "Another command is starting this run. Wait for it, or choose another --run-id.",
}


class KubeconfigError(InputError, Unreachable):
    pass


@dataclass(frozen=True)
class Address:
    kubeconfig: str
    context: str | None
    namespace: str | None

    @classmethod
    def of(cls, settings: Settings) -> "Address":
        paths = filter(None, (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep))
        whole = os.pathsep.join(os.path.abspath(os.path.expanduser(it)) for it in paths)
        return cls(whole, settings.context, settings.namespace)


class Namespace:
    def __init__(self, wanted: Address) -> None:
        from kubernetes import client, config  # Slow to import.

        kube: Any = config
        fix = "Set KUBECONFIG, and check `kubectl config get-contexts`."
        settings = client.Configuration(retries=2)
        try:
            contexts = kube.kube_config.KubeConfigMerger(wanted.kubeconfig).config.value
            name = wanted.context or contexts["current-context"]
            kube.load_kube_config(wanted.kubeconfig, name, settings)
            own = kube.list_kube_config_contexts(wanted.kubeconfig)[0]
        except Exception as error:  # It lets any error of a damaged file through.
            is_plain = isinstance(error, kube.ConfigException)
            reason = str(error)[:300] if is_plain else "it is missing or damaged"
            raise KubeconfigError(
                f"Cannot use the kubeconfig {wanted.kubeconfig}: {reason}.", fix
            ) from None
        default = next(it["context"].get("namespace") for it in own if it["name"] == name)
        self.address = Address(wanted.kubeconfig, name, wanted.namespace or default or "default")
        self.name = f"{name}/{self.address.namespace}"
        self._client: Any = client.ApiClient(settings)

    def version(self) -> str:
        return str(self._request("GET", "/version")["gitVersion"])

    def get(self, kind: str, name: str) -> Manifest | None:
        return self._request("GET", self._path(kind, name), may_lack=True) or None

    def find(self, kind: str, labels: dict[str, str], **query: str) -> list[Manifest]:
        selector = ",".join(f"{key}={value}" for key, value in labels.items())
        query["labelSelector"] = selector
        return list(self._request("GET", self._path(kind), query=query)["items"])

    def create(self, manifest: Manifest) -> Manifest:
        return self._request("POST", self._path(manifest["kind"]), manifest)

    def change(self, kind: str, name: str, changes: Manifest) -> None:
        self._request("PATCH", self._path(kind, name), changes)

    def delete(self, kind: str, name: str, **options: Any) -> None:
        options = {"propagationPolicy": "Background", **options}
        self._request("DELETE", self._path(kind, name), options, may_lack=True)

    def last_lines(self, pod: str, container: str) -> str:
        path = self._path("Pod", f"{pod}/log")
        status, text = self._send("GET", path, None, {"container": container, "tailLines": "3"})
        return text.decode(errors="replace").strip() if status == 200 else ""

    def execute(self, pod: str, container: str, command: Sequence[str]) -> Any:
        """The websocket of a command that has been started in the pod."""
        from kubernetes.stream import ws_client

        query = [("container", container), *(("command", it) for it in command)]
        query += [(stream, "true") for stream in ("stdin", "stdout", "stderr")]
        _, url, headers, *_ = self._client.param_serialize(
            "GET",
            self._path("Pod", f"{pod}/exec"),
            query_params=query,
            auth_settings=["BearerToken"],
        )
        sockets: Any = ws_client
        address = url.replace("http", "ws", 1)
        return sockets.create_websocket(self._client.configuration, address, headers)

    def _path(self, kind: str, name: str = "") -> str:
        group, plural = _GROUPS[kind]
        return f"/{group}/namespaces/{self.address.namespace}/{plural}/{name}".rstrip("/")

    def _request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        may_lack: bool = False,
        query: dict[str, str] | None = None,
    ) -> Manifest:
        status, text = self._send(method, path, body, query or {})
        if status == 404 and may_lack:
            return {}
        try:
            answer = dict(json.loads(text))
        except (TypeError, ValueError):
            status, answer = max(status, 500), {"message": f"its answer is no JSON ({status})"}
        if status >= 300:
            raise HostError(
                f"Kubernetes refused: {str(answer.get('message'))[:600]}.",
                _FIXES.get(status, "Check the cluster with `kubectl get pods`, and try again."),
            )
        return answer

    def _send(self, method: str, path: str, body: Any, query: dict[str, str]) -> tuple[int, bytes]:
        from kubernetes.client.exceptions import ApiException

        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            request = self._client.param_serialize(
                method,
                path,
                query_params=list(query.items()),
                header_params={"Content-Type": kind},
                body=body,
                auth_settings=["BearerToken"],
            )
            answer = self._client.call_api(*request, _request_timeout=_SECONDS)
            return answer.status, answer.read()
        except (ApiException, OSError, urllib3.exceptions.HTTPError) as error:
            reason = " ".join(str(getattr(error, "reason", error)).split()).rpartition("): ")[2]
            raise HostError(
                f"Cannot reach the cluster of {self.address.context}: {reason[:300]}.",
                _OLD_AUTHORITY
                if _STRICT_TLS.search(reason)
                else "Check --context, and your VPN or proxy.",
            ) from None
