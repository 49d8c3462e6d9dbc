"""The types of requests and replies. Their fields are those of the wire protocol."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, Required, TypedDict

Message = dict[str, Any]
State = Literal["connecting", "connected", "reconnecting", "denied", "closed"]

Point = tuple[int, int]
Rect = tuple[int, int, int, int]  # x, y, width, height
Obstacle = Literal["none", "breakable", "solid"]


class WendError(Exception):
    """A request that got no answer. `status` is error, busy, expired or cancelled."""

    def __init__(self, status: str, message: str, code: str | None = None) -> None:
        super().__init__(status, message, code)
        self.status = status
        self.message = message
        self.code = code

    def __str__(self) -> str:
        return f"{self.code or self.status}: {self.message}"


class Profile(TypedDict, total=False):
    size: int
    moves: Literal[4, 8]
    costs: Required[Mapping[str, int | tuple[int, int]]]


class Tile(TypedDict, total=False):
    terrain: str
    obstacle: Obstacle


class Edit(Tile):
    rect: Rect


class Reset(TypedDict):
    rect: Rect
    reset: Literal[True]


class _Object(TypedDict):
    put: int
    teams: NotRequired[Sequence[int]]


class Area(Edit, _Object, total=False):
    extra_cost: int


class MapLink(TypedDict, total=False):
    link: Required[tuple[Point, Point]]
    cost: Required[int]
    one_way: bool
    max_size: int


class MapFence(TypedDict, total=False):
    fence: Required[Rect]
    side: Required[Literal["north", "east", "south", "west"]]
    stops: Literal["both", "entering", "leaving"]


class Link(MapLink, _Object):
    pass


class Fence(MapFence, _Object):
    pass


class Remove(TypedDict):
    remove: int


Change = Edit | Reset | Area | Link | Fence | Remove  # an entry of a world's edits
TileEdit = Mapping[str, object]
Rows = Iterable[Iterable[Any]]  # strings, or lists or a numpy array of tiles


class UploadOptions(TypedDict, total=False):
    origin: Point
    legend: Mapping[Any, Tile]  # by letter, or by number
    index: Sequence[str]
    passages: Sequence[MapLink | MapFence]


class QueryOptions(TypedDict, total=False):
    profile: str | Profile
    explosives: bool
    break_cost: int
    team: int
    avoid: Sequence[Rect]
    with_work: bool
    deadline_ms: int
    priority: Literal["low", "normal", "high"]
    key: int


class RouteOptions(QueryOptions, total=False):
    shape: Literal["corners", "tiles", "smooth"]
    direct: Literal["cheapest", "always", "never"]
    unstick: bool
    strict_unstick: bool
    max_steps: int
    seek: bool
    stop_at: Sequence[Rect]
    drop_last: bool


class GoalOptions(RouteOptions, total=False):
    range: int
    next_to: bool
    sight: bool
    nearest: bool


class FindOptions(GoalOptions, total=False):
    targets: Sequence[Point | Rect]


class FieldOptions(QueryOptions, total=False):
    range: int
    rect: Rect
    with_costs: bool


class Answer(TypedDict, total=False):
    status: Required[Literal["ok", "partial", "no_path"]]
    reason: str
    version: int
    work: int


class Route(Answer, total=False):
    stage: str
    path: Sequence[Point]
    cost: int
    links: Sequence[tuple[int, int]]  # the index in `path` that one leads from, and its id
    obstacles: Sequence[Point]
    target: int
    moved: bool


class Line(Answer):
    clear: bool


class Reachable(Answer):
    reachable: bool


class Reach(Answer):
    tiles: Sequence[tuple[int, int, int]]  # x, y, cost


class Costs(Answer):
    costs: Sequence[Sequence[int | None]]


class Field(Answer):
    directions: bytes
    links: NotRequired[Sequence[tuple[int, int, int]]]  # x, y and id, where the direction is 9
    costs: NotRequired[bytes]  # with with_costs: 32 bits a position, little-endian
    rect: Rect
