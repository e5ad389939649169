import pytest

from fleet.common.download_settings import settings_files, without_passwords
from fleet.images.bootstrap import minimal_system
from fleet.images.debian_mirror import Mirror, configured_mirror


def test_minimal_system_follows_dependencies_and_takes_one_of_each_choice():
    fields = {
        "base": {
            "Essential": "yes",
            "Pre-Depends": "libc (>= 2), awk",
            "Depends": "usrmerge | usr-is-merged",
        },
        "apt": {"Depends": "absent | gpgv:any"},
        **{
            name: {}
            for name in [
                "libc",
                "gpgv",
                "mawk",
                "ca-certificates",
                "usr-is-merged",
                "usrmerge",
                "vim",
            ]
        },
    }
    chosen = minimal_system({name: {"Package": name, **rest} for name, rest in fields.items()})
    assert {it["Package"] for it in chosen} == set(fields) - {"usrmerge", "vim"}


@pytest.mark.parametrize(
    ("sources", "mirror"),
    [
        (
            "# deb http://old.test/debian x\ndeb [arch=amd64] http://m.test/debian/ x main\n",
            "http://m.test/debian",
        ),
        (
            "Types: deb\nURIs: https://m.test/debian-security\n\nURIs: https://m.test/debian\n",
            "https://m.test/debian",
        ),
        ("deb https://vendor.test/linux/debian x stable\ndeb http://m.test/ubuntu x main\n", None),
    ],
)
def test_mirror_comes_from_apts_sources(tmp_path, monkeypatch, sources, mirror):
    monkeypatch.delenv("FLEET_DEBIAN_MIRROR", raising=False)
    (tmp_path / "sources.list").write_text(sources)
    assert configured_mirror(tmp_path) == mirror


def test_passwords_are_kept_out_of_images_and_messages():
    assert Mirror("http://me:secret@m.test/debian").public_address == "http://m.test/debian"
    assert without_passwords("at https://me:secret@i.test/simple") == "at https://i.test/simple"


def test_index_and_ca_come_from_pips_config_unless_variables_say_otherwise(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex_url = https://a.test\ntrusted-host = a.test\n"
    )
    (tmp_path / "ca.pem").write_text("certificate")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("PIP_TRUSTED_HOST", "b.test")
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    files = settings_files()
    assert b'"PIP_INDEX_URL": "https://a.test"' in files["variables.json"].source
    assert b'"PIP_TRUSTED_HOST": "b.test"' in files["variables.json"].source
    assert files["ca.pem"].source == tmp_path / "ca.pem"
