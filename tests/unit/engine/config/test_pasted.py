"""Environments as people paste them."""

import pytest

from harness.engine.config.declarations.project_files import read_requirements
from harness.errors import UsageError

CONDA_LIST = """(lab) $ conda list
# packages in environment at /home/ana/envs/lab:
#
# Name                    Version                   Build  Channel
_openmp_mutex             4.5                       2_gnu    conda-forge
jpeg                      9e                   h5eee18b_1
numpy                     1.22.3           py39he7a7128_0
python                    3.9.12               h12debd9_0
six                       1.16.0                   pypi_0    pypi
tensorflow                2.8.0                    pypi_0    pypi
"""
CONDA_EXPORT = """# platform: linux-64
_openmp_mutex=4.5=2_gnu
jpeg=9e=h5eee18b_1
numpy=1.22.3=py39he7a7128_0
python=3.9.12=h12debd9_0
six=1.16.0=pypi_0
tensorflow=2.8.0=pypi_0
"""
CONDA_ENV = """```yaml
name: lab
channels:
  - defaults
dependencies:
  - _openmp_mutex=4.5=2_gnu
  - jpeg=9e=h5eee18b_1
  - numpy=1.22.3=py39he7a7128_0
  - python=3.9.12=h12debd9_0
  - pip:
      - six==1.16.0
      - tensorflow==2.8.0
prefix: /home/ana/envs/lab
```
"""
TF_ENV = """
== check python ====================
python version: 3.9.12

== check pips ======================
numpy        1.22.3
six (1.16.0)

== tensorflow import ===============
tf.version.VERSION = 2.8.0
tf.version.GIT_VERSION = v2.8.0-rc1-32-g3f878cff5b6

== nvidia-smi ======================
Driver 510.47
"""
INSTALL_LOG = """2022-04-01T10:00:00Z Successfully installed numpy-1.21.0 pip-22.0.4
2022-04-01T10:00:01Z Downloading tensorflow-2.8.0-cp39-cp39-manylinux2010_x86_64.whl (497.6 MB)
2022-04-01T10:00:09Z \x1b[0mSuccessfully installed numpy-1.22.3 six-1.16.0
tensorflow-2.8.0
[notice] A new release of pip is available
"""


def read(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "pasted.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return read_requirements([file])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (CONDA_LIST, "_openmp_mutex, jpeg"),
        (CONDA_EXPORT, "_openmp_mutex, jpeg"),
        (CONDA_ENV, "_openmp_mutex, jpeg"),
        (TF_ENV, "does not list"),
        (INSTALL_LOG, "does not list"),
    ],
)
def test_every_form_gives_the_same_environment(tmp_path, text, left_out, encoding):
    found = read(tmp_path, text, encoding)
    own = found.for_recipes()
    assert sorted(own.wanted) == ["numpy==1.22.3", "six==1.16.0"]
    assert (found.pinned_release, own.freeze_of, own.python) == ("2.8.0", "2.8.0", "==3.9.*")
    (said,) = found.left_out
    assert left_out in said


def test_an_explicit_list_is_read_by_its_file_names(tmp_path):
    channel = "https://example.invalid/linux-64"
    text = f"@EXPLICIT\n{channel}/python-3.9.12-h12_0.conda\n{channel}/six-1.16.0-pyh6_0.tar.bz2\n"
    own = read(tmp_path, text).for_recipes()
    assert (own.wanted, own.python) == (("six==1.16.0",), "==3.9.*")


@pytest.mark.parametrize(
    "text", ["# Successfully installed six-1.0\nsix==1.16.0\n", "six 1.16.0 /home/ana/six\n"]
)
def test_a_plain_list_is_not_taken_for_one_of_them(tmp_path, text):
    assert read(tmp_path, text).requirements == ["six==1.16.0"]


def test_a_tf_env_without_tensorflow_is_refused(tmp_path):
    with pytest.raises(UsageError, match="names no TensorFlow"):
        read(tmp_path, "== check pips =====\nnumpy 1.22.3\n")
