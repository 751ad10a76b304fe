"""Print, as JSON, what this Python is and which packages it has. None of them is imported.

It is sent as text to any Python, so it imports nothing of the guest, and Python 2 can read it.
"""

import email.parser
import hashlib
import json
import os
import platform
import site
import sys


def read(folder, *names):  # type: (str, *str) -> bytes
    for path in [os.path.join(folder, name) for name in names] + [folder]:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read()
    return b""


packages = []
for place in (place for place in sys.path if place and os.path.isdir(place)):
    for entry in sorted(os.listdir(place)):
        if entry.endswith((".dist-info", ".egg-info")):
            about = os.path.join(place, entry)
            text = read(about, "METADATA", "PKG-INFO").decode("ascii", "ignore")
            headers = email.parser.HeaderParser().parsestr(str(text))
            files = b"\n" + read(about, "RECORD", "SOURCES.txt").replace(b"\\", b"/")
            has_code = b"\ntensorflow/__init__.py" in files
            if headers["Name"] and headers["Version"]:
                digest = hashlib.sha256(files).hexdigest()
                packages.append([headers["Name"], headers["Version"], digest, has_code])

facts = {
    "python": platform.python_version(),
    "executable": sys.executable,
    "prefix": sys.prefix,
    "user_base": site.USER_BASE if site.USER_SITE in sys.path else None,
    "platform": sys.platform.replace("linux2", "linux") + "-" + platform.machine(),
    "packages": packages,
}
print("\n" + json.dumps(facts))
