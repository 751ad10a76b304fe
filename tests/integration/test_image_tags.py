"""`image --tag` takes no name away from an image that is not ours."""

from harness.engine.backends.docker import Docker


def test_an_image_is_known_as_ours_by_its_label(engine):
    images, name = Docker(print).images, "tf-harness-test/theirs:1"
    assert not images.is_anothers(name) and not images.is_anothers(images.get("linux", None))
    engine.api.import_image_from_data(bytes(10240), *name.split(":"))
    try:
        assert images.is_anothers(name)
    finally:
        engine.images.remove(name, force=True)
