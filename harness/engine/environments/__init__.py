"""From a release to a folder that holds it: the index, locks, installs and the cache."""
