"""Train small neural networks with genetic algorithms, swarms, backpropagation and hybrids.

Names load on first use, from the list in `__init__.pyi`, so importing this package is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
