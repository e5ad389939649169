import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(
    ("words", "settings"),
    [(["--run-id", "bäll"], {}), ([], {"run_id": "bäll"}), ([], {"results_dir": "bäll"})],
)
def test_name_that_the_locale_cannot_hold_is_refused_plainly(project, words, settings):
    project.sample()
    project.write_config(project.config() | {"checkpoint_settings": settings})
    words = ["train", "trainer.yaml", "--env", "build", "--runtime", "process", *words]
    said = project.fleet(*words, expect=2, **ASCII).stderr
    assert "LC_ALL=C.UTF-8" in said and "Traceback" not in said
