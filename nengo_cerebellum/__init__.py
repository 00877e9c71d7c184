"""A spiking cerebellum for Nengo that learns to move an arm."""

import lazy_loader

# Names load on first use, as `__init__.pyi` lists them, so that --help is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
