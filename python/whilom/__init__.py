"""A temporal database that can also run the world it records.

>>> import whilom
>>> world = whilom.World.from_text("relation Lit(lamp: int); start Lit(now) for 3 when true;")
>>> world.step(10)
>>> world.query("Lit(lamp), lamp > $least", least=8)["lamp"].tolist()
[9, 10]
"""

from ._native import VERSION, Error
from ._values import Beat, Change, Ref, Story, TypeInfo, Value
from ._world import Subscription, World, WorldWarning

__all__ = ["Beat", "Change", "Error", "Ref", "Story", "Subscription", "TypeInfo", "Value", "World", "WorldWarning"]
__version__ = VERSION
