"""An asyncio client for Wend, the pathfinding service for games. Scripts have wend.blocking."""

from . import blocking
from .client import Client, Event, FlagWorld, Map, Place, Upload, World
from .messages import Change, Edit, Point, Profile, Rect, Route, State, WendError

__all__ = [
    "Change",
    "Client",
    "Edit",
    "Event",
    "FlagWorld",
    "Map",
    "Place",
    "Point",
    "Profile",
    "Rect",
    "Route",
    "State",
    "Upload",
    "WendError",
    "World",
    "blocking",
]
