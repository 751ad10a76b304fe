"""Lay out a folder of files for a test."""

import subprocess

from tests.driver import program


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def git(folder, *arguments):
    settings = ("user.name=test", "user.email=test@example.com", "commit.gpgSign=false")
    command = [program("git"), *(word for each in settings for word in ("-c", each)), *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def commit_all(folder):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start", "--allow-empty"]):
        git(folder, *arguments)
