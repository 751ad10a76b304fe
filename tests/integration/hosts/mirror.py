"""A package index and a conda channel, as folders that hold just what a lock needs."""

import asyncio
import hashlib
import os

import pypi_simple
import rattler
import rattler.index
import requests

from harness.engine.environments.uv import Uv


def fill_index(folder, packages):
    """Any web server of the folder then is a simple index."""
    with pypi_simple.PyPISimple(Uv().index_urls[-1]) as index:
        index.s.verify = Uv().settings.variables.get("SSL_CERT_FILE", True)
        for package in packages:
            files = index.get_project_page(package.name).packages
            (file,) = (each for each in files if each.filename == package.file)
            index.download_package(file, folder / package.name / package.file)


def fill_channel(folder, packages):
    channel = rattler.Channel(os.environ.get("TF_HARNESS_CONDA_MIRROR") or "conda-forge")
    (folder / "noarch").mkdir(parents=True)
    for package in packages:
        name = f"{package.subdir}/{package.file}"
        answer = requests.get(f"{channel.base_url}{name}", timeout=300)
        assert hashlib.sha256(answer.content).hexdigest() == package.sha256, name
        (folder / package.subdir).mkdir(exist_ok=True)
        (folder / name).write_bytes(answer.content)
    asyncio.run(rattler.index.index_fs(folder, write_zst=False, write_shards=False))
