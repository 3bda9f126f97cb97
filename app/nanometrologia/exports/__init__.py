"""From a measured sample to files, and from other programs' files to outlines.

`__init__.pyi` lists the names. Each is imported on first use, so that a CSV does not wait for the PDF's libraries.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
