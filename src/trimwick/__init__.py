"""Measure how often an assistant leaks a secret, and how often it refuses a fair question.

The public names are listed in `__init__.pyi`. They load on first use, so that `trimwick --help` stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
