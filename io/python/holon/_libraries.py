"""Gives `python3 -m holon`, and the C program, a message in place of a traceback when a library is missing.

Python imports the package before its `__main__`, so the check cannot wait until then.
"""

import sys
from importlib.util import find_spec

NEEDED = {name: name for name in ("h5py", "jinja2", "matplotlib", "numpy", "pandas", "scipy")} | {
    "PIL": "pillow"
}

is_command = sys.argv[:1] == ["holon"] or (sys.argv[:1] == ["-m"] and "holon" in sys.orig_argv)
if is_command and (missing := " ".join(name for module, name in NEEDED.items() if not find_spec(module))):
    print(f"holon: {sys.executable}: lacks libraries; run pip install {missing}", file=sys.stderr)
    sys.exit(1)
