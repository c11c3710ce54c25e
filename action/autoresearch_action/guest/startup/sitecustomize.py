"""Seeds each Python that a benchmark command starts, then makes way for the module of this name, if any."""

import os
import sys

_here = os.path.dirname(__file__)
sys.path[:] = [path for path in sys.path if path != _here]
sys.path.append(os.path.dirname(os.path.dirname(_here)))
__import__("autoresearch_guest.seeding").seeding.install()

_ours = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _ours
