"""Every kind of message that is answered from measurements, and not by a scenario."""

from harness.tools.explain.names import errors, keywords
from harness.tools.explain.needs import installing, loading

READERS = (*errors.READERS, *keywords.READERS, *installing.READERS, *loading.READERS)
