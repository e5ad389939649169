import subprocess


def commit_all(folder):
    """Makes the folder a repository, and returns the commit."""

    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True).strip()

    git("init", "--quiet", "--initial-branch=main")
    git("add", ".")
    git("commit", "--quiet", "--message=Add all")
    return git("rev-parse", "HEAD")
