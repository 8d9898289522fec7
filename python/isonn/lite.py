"""The names of tf.lite that run a model, so that `import isonn as tf` is enough."""

from types import SimpleNamespace

from ._interpreter import Interpreter, OpResolverType, load_delegate

experimental = SimpleNamespace(OpResolverType=OpResolverType, load_delegate=load_delegate)

__all__ = ["Interpreter", "experimental"]
