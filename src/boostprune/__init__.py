"""Make tree ensembles small: keep the members that vote best, or cut and refit the trees."""

import lazy_loader

# The names in __init__.pyi load on first use, so that a workflow job imports only its own stage.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
