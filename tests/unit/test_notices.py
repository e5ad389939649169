import pytest

from fleet.agent import notifier
from fleet.agent.run_folder import RunFolder, write_json
from fleet.common.filesets import write_folder
from fleet.plan.webhook import notice_files
from tests.support.webhook import SECRET, webhook


@pytest.fixture
def post(tmp_path, monkeypatch):
    monkeypatch.setattr(notifier.time, "sleep", lambda _: None)
    folder = RunFolder(tmp_path)
    folder.own.mkdir()
    record = {"run_id": "a", "launch": "1", "state": "failed", "cause": "<!channel> @everyone"}
    write_json(folder.record, record)

    def send(url=None):
        if url:
            write_folder(notice_files(url, "1"), tmp_path / "secrets")
        return notifier.post_once(tmp_path / "secrets", folder)

    return send


def test_posts_once_with_the_login_and_pings_nobody(post):
    with webhook() as (url, posts):
        assert post(url.replace("://", "://me:p%40ss@")) is None
        assert post() is None
    (heard,) = posts
    assert heard["login"] == "Basic bWU6cEBzcw=="
    assert "<!channel>" not in heard["text"] and heard["allowed_mentions"] == {"parse": []}


def test_failure_is_told_without_the_address_and_no_redirect_is_followed(post):
    with webhook(307, 307, 307) as (url, posts):
        assert post(url) == "it answered 307"
    assert [heard["path"] for heard in posts] == [f"/{SECRET}"] * 3
    assert post(url) == "it could not be reached (ConnectionRefusedError)"
