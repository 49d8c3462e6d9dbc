"""The Python client against the real wendd."""

import asyncio
import functools
import random
import shutil
import signal
import sys

import msgpack
import pytest
import zmq.asyncio
from busy_proxy import BusyProxy
from command import answer
from harness import PATIENCE, ROOT, WEND, run, write_map
from world_files import BODY, VERSION_1, sealed

sys.path.insert(0, str(ROOT / "client/python"))
from wend import Client, WendError  # noqa: E402

YARD = [".....", ".@@@.", "....."]
WEST, EAST = (0, 0), (4, 0)
BAD_LINKS = {"put": None}, {"cost": 0}, {"link": (WEST, (5, 0))}, {"max_size": 17}, {"one_way": 1}
BAD_FENCES = {"side": None}, {"stops": "all"}, {"fence": (0, 0, 0, 1)}, {"cost": 1}


def in_loop(test):
    @functools.wraps(test)
    def wrapper(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), PATIENCE))

    return wrapper


@pytest.fixture
def yard(tmp_path):
    return write_map(tmp_path / "yard.map", YARD)


def block(x, y):
    return {"rect": (x, y, 1, 1), "obstacle": "solid"}


def crash_and_restart(service):
    service.stop(signal.SIGKILL)
    service.start(wait=False)


async def failure(awaitable):
    with pytest.raises(WendError) as caught:
        await awaitable
    return str(caught.value)


async def play(client, crashing=None):
    """Seeded edits and queries that don't wait for each other. Gives what the queries said."""
    rng = random.Random(7)
    with await client.upload(["." * 24] * 24, origin=(-4, -4)) as upload:
        worlds = [await upload.create_world(), await upload.create_world()]
    asked, versions = [], []
    for turn in range(8):
        if crashing and turn % 2:
            crashing.process.send_signal(signal.SIGSTOP)
        for _ in range(60):
            world, at = rng.choice(worlds), (rng.randrange(-4, 16), rng.randrange(-4, 16))
            if rng.randrange(3) == 0:
                terrain = rng.choice([None, "open", "road", "water"])
                obstacle = rng.choice(["none", "breakable", None if terrain else "none"])
                rect = (*at, rng.randint(1, 5), rng.randint(1, 5))
                paint = {"rect": rect, "terrain": terrain, "obstacle": obstacle}
                area = paint | {"put": rng.randint(1, 6), "extra_cost": 40, "teams": [turn % 2]}
                others = [{"remove": rng.randint(1, 6)}, {"rect": rect, "reset": True}]
                world.edit(rng.choice([paint, paint, area, area, *others]))
            else:
                versions.append(world.version)
                unit = {"profile": "robot", "explosives": rng.random() < 0.5, "team": 0}
                asked.append(world.reach(at, 900, **unit))
        if crashing:
            await asyncio.sleep(turn / 1000)
            crash_and_restart(crashing)
        await asked[-30]
    replies = await asyncio.gather(*asked)
    assert [reply["version"] for reply in replies] == versions
    return [reply["tiles"] for reply in replies]


@in_loop
async def test_answers_every_kind_of_query(serve, yard):
    with Client(serve(yard).endpoint) as client:
        place = client.map("yard")
        route = await place.find(WEST, EAST)
        assert (route["status"], route["path"], route["cost"]) == ("ok", (WEST, EAST), 4000)
        assert (await place.find(WEST, (2, 1)))["reason"] == "blocked_goal"
        assert (await place.find(WEST, targets=[EAST, (0, 2)]))["target"] == 1
        assert (await place.find_any(WEST, [EAST, (0, 2)]))["target"] == 1
        assert (await place.find_any(WEST, [], nearest=True))["reason"] == "blocked_goal"
        assert (await place.reachable(WEST, EAST))["reachable"] is True
        assert (await place.reachable(WEST, EAST, avoid=[(2, 0, 1, 3)]))["reachable"] is False
        assert (await place.flee(WEST, [WEST], 2))["cost"] == 3000
        assert (await place.line(WEST, (4, 2)))["clear"] is False
        assert len((await place.reach(WEST, 1000))["tiles"]) == 3
        assert (await place.costs([WEST], [EAST, (2, 1)]))["costs"] == ((4000, None),)
        assert list((await place.field([EAST]))["directions"][:5]) == [0, 0, 0, 0, 8]


@in_loop
async def test_names_mistakes(serve, yard):
    with Client(serve("--max-frame=2K", yard).endpoint) as client:
        assert "shap" in await failure(client.map("yard").find(WEST, EAST, shap=1))
        assert "unknown_map" in await failure(client.map("lost").create_world())
        assert "invalid" in await failure(client.upload(["..", "."]))
        assert "too_large" in await failure(client.upload(["." * 4000]))
    with pytest.raises(ValueError, match="nonsense"):
        Client("nonsense")


@in_loop
async def test_batches_bounds_what_is_in_flight_and_cancels(tmp_path):
    endpoint = f"ipc://{tmp_path.parent}/mock"
    client = Client(endpoint, max_in_flight=3, max_pending=4, silence=PATIENCE)
    with zmq.asyncio.Context.instance().socket(zmq.ROUTER) as router, client:
        router.bind(endpoint)
        first, *rest, extra = [client.map("yard").find(WEST, EAST) for _ in range(5)]
        assert "busy" in await failure(extra)

        peer, _ = await router.recv_multipart()
        limits = {"max_frame_bytes": 1000, "max_waiting_commands": 1000}
        greeting = {"id": 0, "status": "ok", "limits": limits}
        await router.send_multipart([peer, msgpack.packb(greeting)])
        batch = msgpack.unpackb((await router.recv_multipart())[1])
        assert len(batch) == 3
        first.cancel()
        [cancel] = msgpack.unpackb((await router.recv_multipart())[1])
        assert (cancel["op"], cancel["request"]) == ("cancel", batch[0]["id"])
    assert all(future.exception().status == "cancelled" for future in rest)


@in_loop
async def test_ends_a_query_by_key_deadline_or_close(tmp_path):
    with Client(f"ipc://{tmp_path.parent}/nobody") as client:
        find = functools.partial(client.map("yard").find, WEST, EAST)
        older, newer = find(key=1), find(key=1)
        assert await failure(older) == "cancelled: a newer query has the same key"
        assert "expired: ipc://" in await failure(find(deadline_ms=20))
    assert await failure(newer) == await failure(find()) == "cancelled: the client is closed"


@in_loop
async def test_a_refused_edit_takes_back_all_that_counted_on_it(serve, yard):
    with Client(serve(yard).endpoint) as client:
        world = await client.map("yard").create_world()
        world.edit(block(2, 0))
        doomed = [world.edit(block(9, 9)), world.edit(block(2, 2)), world.find(WEST, EAST)]
        codes = [error.code for error in await asyncio.gather(*doomed, return_exceptions=True)]
        assert codes == ["invalid", "version_mismatch", "version_mismatch"]
        route = await world.find(WEST, EAST)
        assert (world.version, route["version"], route["cost"]) == (1, 1, 8000)


@in_loop
async def test_crashes_and_a_full_queue_change_no_answer(serve):
    with Client(serve().endpoint) as client:
        calm = await play(client)
    crashing = serve()
    with Client(crashing.endpoint) as client:
        assert await play(client, crashing) == calm
    with Client(serve("--queue=16", "--workers=1").endpoint) as client:
        assert await play(client) == calm
        assert (await client.request("stats"))["statuses"]["busy"] > 0


@in_loop
async def test_busy_for_any_request_changes_no_answer(serve, tmp_path):
    service = serve()
    with Client(service.endpoint) as client:
        calm = await play(client)
    with BusyProxy(f"ipc://{tmp_path.parent}/busy", service.endpoint, share=0.2) as proxy:
        with Client(proxy.endpoint) as client:
            assert await play(client) == calm
            while len(proxy.refused.keys() & {"map.put", "map.drop", "world.drop"}) < 3:
                with await client.upload(YARD) as upload:
                    (await upload.create_world()).close()
            while [(await client.request("stats"))[n] for n in ("worlds", "uploads")] != [2, 0]:
                await asyncio.sleep(0.01)
        assert proxy.refused.keys() >= {"world.create", "world.edit", "reach"}


@in_loop
async def test_a_full_queue_does_not_cost_a_world_for_each_version(serve, yard):
    with Client(serve("--queue=32", "--workers=1", yard).endpoint) as client:
        world, asked = await client.map("yard").create_world(), []
        for i in range(400):
            world.edit({"rect": (2, 0, 1, 1), "obstacle": "none" if i % 2 else "solid"})
            asked.append(world.find(WEST, EAST))
        assert [route["cost"] for route in await asyncio.gather(*asked)] == [8000, 4000] * 200
        assert (await client.request("stats"))["ops"]["world.create"] < 40


@in_loop
async def test_restores_a_long_history_in_a_small_frame(serve, yard):
    service = serve("--max-frame=1K", yard)
    with Client(service.endpoint) as client:
        grid, flags = await client.map("yard").create_world(), await client.create_flag_world()
        tile = {"x": 9, "z": 9, "level": 0}
        for i in range(1, 502):
            grid.edit({"rect": (i % 3, 0, 2, 1), "obstacle": "solid" if i % 2 else "none"})
            flags.edit({"kind": "flags", **tile, "mask": 1 << i % 3, "add": i % 2 == 1})

        async def look():
            reach, word = await grid.reach((4, 2), 9000), await flags.request("tile.flags_at", tile)
            return reach["version"], reach["tiles"], word["version"], word["result"]

        before = await look()
        assert before[2:] == (501, 3)
        crash_and_restart(service)
        assert await look() == before


@in_loop
async def test_frees_worlds_and_tells_of_a_map_that_has_changed(serve, yard):
    service = serve(yard)
    with Client(service.endpoint) as client:
        world = await client.map("yard").create_world()
        (await client.map("yard").create_world()).close()
        while (await client.request("stats"))["worlds"] != 1:
            await asyncio.sleep(0.01)
        write_map(yard, ["....."] * 3)
        crash_and_restart(service)
        assert "version_mismatch" in await failure(world.find(WEST, EAST))
        assert "version_mismatch" in await failure(world.edit(block(0, 0)))


@in_loop
async def test_restores_large_worlds_in_pieces_also_when_busy(serve, tmp_path):
    service = serve("--max-frame=2K")
    with BusyProxy(f"ipc://{tmp_path.parent}/pieces", service.endpoint, share=0.2) as proxy:
        with Client(service.endpoint) as client:
            grid = await (await client.upload(["." * 600])).create_world()
            flags = await client.create_flag_world()
            for x in range(1, 600):
                tile = (x, 0, 1, 1)
                grid.edit(
                    {"put": x, "rect": tile, "extra_cost": 1}, block(x, 0) | {"obstacle": "none"}
                )
                flags.edit({"kind": "set", "x": x, "z": 0, "level": 0, "mask": x})
            saved = await grid.save()
            crash_and_restart(service)
            route = await grid.find(WEST, (599, 0))
            assert (route["cost"], route["version"]) == (599 * 1001, 599)
            for x in (1, 599):
                assert (await flags.request("tile.flags_at", {"x": x, "z": 0}))["result"] == x
            assert (await client.request("stats"))["ops"]["world.restore"] > 20
        with Client(proxy.endpoint) as client:
            loaded = await (await client.upload(["." * 600])).load_world(saved)
            assert (await loaded.find(WEST, (599, 0)))["cost"] == route["cost"]
        assert proxy.refused["world.restore"]


@in_loop
async def test_undone_tile_edits_are_not_restored(serve):
    service = serve("--max-frame=2K")
    with Client(service.endpoint) as client:
        flags, tile = await client.create_flag_world(), {"x": 9, "z": 9, "level": 0}
        for mask in range(200):
            flags.edit({"kind": "set", **tile, "mask": mask})
        flags.edit({"kind": "zone", **tile, "add": False}, {"kind": "zone", **tile, "add": True})
        for x in range(16, 48):
            for z in range(8, 24):
                step = {"x": x, "z": z}
                flags.edit({"kind": "npc", **step}, {"add": False, **step, "kind": "npc"})
        await flags.edit({"kind": "flags", **tile, "mask": 2})
        crash_and_restart(service)
        assert (await flags.request("tile.flags_at", tile))["result"] == 2
        assert "world.restore" not in (await client.request("stats"))["ops"]


@in_loop
async def test_random_tile_edits_are_restored_exactly(serve):
    service, rng = serve(), random.Random(3)
    kinds = [{"kind": "npc", "size": 2}, {"kind": "npc"}, {"kind": "player"}, {"kind": "floor"}] * 4
    kinds += [
        {"kind": "loc", "width": 3, "block_range": True},
        {"kind": "loc"},
        {"kind": "roof"},
    ] * 4
    kinds += [
        {"kind": "wall", "angle": 1},
        {"kind": "flags", "mask": 2**32 - 1},
        {"kind": "zone"},
    ]
    with Client(service.endpoint) as client:
        flags = await client.create_flag_world()
        for _ in range(1500):
            place = {"x": rng.randrange(80), "z": rng.randrange(80)}
            flags.edit(rng.choice(kinds) | place | {"add": rng.random() < 0.2})

        async def look():
            asked = [
                flags.request("tile.flags_at", {"x": i % 88, "z": i // 88}) for i in range(88 * 88)
            ]
            return [(reply["result"], reply["allocated"]) for reply in await asyncio.gather(*asked)]

        before = await look()
        crash_and_restart(service)
        assert await look() == before


@in_loop
async def test_reads_and_writes_world_files(serve, yard):
    with Client(serve(yard).endpoint) as client:
        place, file = client.map("yard"), VERSION_1.read_bytes()
        world = await place.load_world(file)
        routes = [await world.find(WEST, EAST, team=team) for team in (0, 1)]
        assert [(route["cost"], route["version"]) for route in routes] == [(4050, 7), (8000, 7)]
        world.edit(block(0, 2))
        world.edit(block(0, 2) | {"obstacle": "none", "terrain": "open"})
        assert await world.save() == sealed(BODY | {"version": 9})

        for size in range(1, len(file)):
            assert "cut off" in await failure(place.load_world(file[:size]))
        whole = {"rect": [0, 0, 5, 3]}
        deep = functools.reduce(lambda inner, _: [inner], range(200), 0)
        for data, words in [
            (b"GIF89a", "not a world file"),
            (file + b"\n", "past its end"),
            (file.replace(b"road", b"toad"), "checksum"),
            (b"WENDWRLD\2" + file[9:], "version 2"),
            (sealed(BODY | {"edits": [{"rect": [0, 0, 1, 2**31]}]}), "edits[0]: rect is outside"),
            (sealed(BODY | {"edits": [whole, whole]}), "add up"),
            (sealed(BODY | {"edits": [whole | {"put": 1, "size": "x"}]}), "unknown field 'size'"),
            (sealed(BODY | {"edits": [whole | {"put": 1, "teams": deep}]}), "nests too deep"),
            (sealed(BODY | {"hash": "0" * 32}), "map_changed"),
        ]:
            assert words in await failure(place.load_world(data))
        for wrong in (None, "x", [[]], -1.5, {"a": []}):
            assert "malformed" in await failure(place.load_world(sealed(wrong)))
            for field in ("hash", "width", "origin", "version", "edits"):
                assert "malformed" in await failure(place.load_world(sealed(BODY | {field: wrong})))


@in_loop
async def test_loads_its_own_save_of_loosely_typed_edits(serve, yard):
    with Client(serve(yard).endpoint) as client:
        world = await client.map("yard").create_world()
        await world.edit(
            {"put": 5.0, "rect": (3.0, 0, 1, 3), "extra_cost": 7.0},
            {"put": 6, "link": ((0.0, 0.0), (2.0, 0.0)), "cost": 9.0},
            {"rect": (1.0, 0, 1, 3), "terrain": b"road"},
        )
        loaded = await client.map("yard").load_world(await world.save())
        assert (await loaded.find(WEST, EAST))["cost"] == (await world.find(WEST, EAST))["cost"]
        assert await loaded.save() == await world.save()


@in_loop
async def test_tells_of_a_reload_and_moves_the_world(serve, yard):
    service, events = serve(yard), asyncio.Queue()
    with Client(service.endpoint, on_event=events.put_nowait, max_in_flight=1) as client:
        world = await client.map("yard").create_world()
        world.edit(block(1, 0), {"rect": (0, 2, 5, 1), "terrain": "water"})
        world.edit(
            block(1, 0) | {"obstacle": "none"}, {"put": 1, "rect": (3, 0, 1, 9), "extra_cost": 7}
        )
        await world.find(WEST, EAST)
        write_map(yard, [".r...", "....."])
        service.process.send_signal(signal.SIGHUP)
        event = await events.get()
        assert (event.kind, event.world) == ("map_reloaded", world)
        before, moving = world.find(WEST, EAST), asyncio.create_task(world.move())
        await asyncio.sleep(0)
        after = world.find(WEST, EAST)
        await moving
        costs = [(route["cost"], route["version"]) for route in (await before, await after)]
        assert costs == [(4007, 2), (5421, 3)]

        assert "unknown_map" in await failure(world.move(client.map("lost")))
        assert (await world.find(WEST, EAST))["version"] == 3
        while (await client.request("stats"))["worlds"] != 1:
            await asyncio.sleep(0.01)

        write_map(yard, ["....."])
        crash_and_restart(service)
        assert (await events.get()).kind == "map_reloaded"
        assert "version_mismatch" in await failure(world.find(WEST, EAST))
        await world.move()
        assert (await world.find(WEST, EAST))["cost"] == 4007
        assert events.empty()


@in_loop
async def test_tells_of_each_removed_map_that_a_world_has_moved_to(serve, tmp_path):
    folder, events = tmp_path / "maps", asyncio.Queue()
    folder.mkdir()
    files = [write_map(folder / f"{name}.map", YARD) for name in "abc"]
    service = serve(folder)
    with Client(service.endpoint, on_event=events.put_nowait) as client:
        world = await client.map("a").create_world()
        for file, refuge in zip(files, "bc"):
            file.unlink()
            service.process.send_signal(signal.SIGHUP)
            event = await events.get()
            assert (event.kind, event.message) == ("map_removed", f"the map '{file.stem}' is gone")
            await world.move(client.map(refuge))


@in_loop
async def test_saves_and_moves_what_was_played_during_an_outage(serve, yard):
    service, tile = serve(yard), (0, 0, 1, 1)
    invalid = [
        *(block(5, 0), block(0, 0.5), {"rect": (0, 0, 1, 2**31)}, {"remove": 0}, "wall", {}),
        *({"rect": tile, field: "lava"} for field in ("terrain", "obstacle", "reset", "size")),
        *({"put": 2, "rect": tile} | bad for bad in ({"teams": [64]}, {"extra_cost": -1})),
        {"put": 2, "rect": (0, 0, 0, 1)},
        {"put": 2, "rect": tile, "reset": True},
        {"rect": tile, "extra_cost": 1},
        *({"put": 2, "link": (WEST, EAST), "cost": 1} | bad for bad in BAD_LINKS),
        *({"put": 2, "fence": tile, "side": "east"} | bad for bad in BAD_FENCES),
    ]
    with Client(service.endpoint) as client:
        world = await client.map("yard").create_world()
        for edit in invalid:
            await failure(world.edit(edit))
        service.stop(signal.SIGKILL)
        edits = [world.edit(block(2, 2)), *(world.edit(block(1, 0), edit) for edit in invalid)]
        edits.append(
            world.edit({"put": 1, "rect": (3, -1, 1, 2**31 - 1), "extra_cost": 7, "teams": [0]})
        )
        saved = await world.save()
        assert not any(edit.done() for edit in edits)

        write_map(yard, YARD + ["@@@@@"])
        service.start(wait=False)
        for edit in edits:
            assert "version_mismatch" in await failure(edit)
        assert await world.save() == saved
        loaded = await client.map("yard").load_world(saved, allow_changed_map=True)
        await world.move()
        for each, version in (loaded, 2), (world, 3):
            route = await each.find(WEST, EAST)
            assert (route["cost"], route["version"]) == (4007, version)
            assert (await each.find(WEST, (2, 2)))["status"] == "no_path"


@in_loop
async def test_moves_a_flag_world_that_was_edited_during_an_outage(serve):
    service, tile = serve(ROOT / "tests/fuzz/seeds/flag_file/version-1.flags"), {"x": 9, "z": 9}
    with Client(service.endpoint) as client:
        flags = await client.create_flag_world("version-1")
        service.stop(signal.SIGKILL)
        edit = flags.edit({"kind": "set", **tile, "mask": 77})
        edit.cancel()
        moving = asyncio.create_task(flags.move())
        while client.state == "connected":
            await asyncio.sleep(0.01)
        service.start(wait=False)
        await moving
        assert (await flags.request("tile.flags_at", tile))["result"] == 77


@in_loop
async def test_only_a_move_to_another_map_raises_the_version(serve, yard, tmp_path):
    with Client(serve(yard, write_map(tmp_path / "twin.map", YARD)).endpoint) as client:
        world, upload = await client.map("yard").create_world(), await client.upload(YARD)
        moves = (None, 1), (client.map("yard"), 2), (client.map("twin"), 4), (upload, 6), (None, 7)
        for target, version in moves:
            moving = asyncio.create_task(world.move(target))
            await asyncio.sleep(0)
            edit, route = world.edit(block(2, 2)), world.find(WEST, EAST)
            await moving
            assert (await edit)["version"] == (await route)["version"] == world.version == version


@pytest.mark.parametrize("is_cancelled", [False, True])
@in_loop
async def test_an_edit_fails_with_a_move_that_is_never_confirmed(serve, yard, is_cancelled):
    with BusyProxy(f"ipc://{yard.parent.parent}/busy", serve(yard).endpoint, share=0) as proxy:
        with Client(proxy.endpoint, timeout=PATIENCE if is_cancelled else 1) as client:
            world = await client.map("yard").create_world()
            proxy.always_refuses = lambda asked: asked["op"] == "map.info" and "world" in asked
            moving = asyncio.create_task(world.move())
            await asyncio.sleep(0)
            edit = world.edit(block(2, 0))
            if is_cancelled:
                while proxy.refused["map.info"] < 3:
                    await asyncio.sleep(0.01)
                moving.cancel()
            else:
                assert "expired" in await failure(moving)
            assert "could not move" in await failure(edit)
            route = await world.find(WEST, EAST)
            assert (route["cost"], route["version"]) == (4000, 0)


@in_loop
async def test_tells_of_a_reload_that_it_hears_of_during_a_move_that_fails(serve, yard, tmp_path):
    twin, events = write_map(tmp_path / "twin.map", YARD), asyncio.Queue()
    service = serve(yard, twin)
    with Client(service.endpoint, on_event=events.put_nowait, max_in_flight=1) as client:
        worlds = {await client.map(name).create_world() for name in ("yard", "twin")}
        for file in yard, twin:
            write_map(file, ["....."])
        service.process.send_signal(signal.SIGHUP)
        [other] = worlds - {(await events.get()).world}  # whose map is being asked about
        assert "unknown_map" in await failure(other.move(client.map("lost")))
        event = await events.get()
        assert (event.kind, event.world) == ("map_reloaded", other)


@in_loop
async def test_a_key_cancels_across_a_move_but_not_across_worlds(serve, yard):
    service = serve(yard)
    with Client(service.endpoint) as client:
        world, other = [await client.map("yard").create_world() for _ in range(2)]
        service.process.send_signal(signal.SIGSTOP)
        older, apart = world.find(WEST, EAST, key=1), other.find(WEST, EAST, key=1)
        moving = asyncio.create_task(world.move())
        await asyncio.sleep(0)
        newer = world.find(WEST, EAST, key=1)
        service.process.send_signal(signal.SIGCONT)
        assert await failure(older) == "cancelled: a newer query has the same key"
        await asyncio.gather(moving, newer, apart)


@in_loop
async def test_a_deadline_that_is_invalid_does_not_expire(serve, yard):
    with Client(serve(yard).endpoint) as client:
        asked = [client.map("yard").find(WEST, EAST, deadline_ms=ms) for ms in (-1, 0.01, "1")]
        for each in asked:
            assert "invalid" in await failure(each)


@in_loop
async def test_tells_of_other_profiles(serve, tmp_path):
    config = tmp_path / "wendd.ini"
    config.write_text("[profile crab]\nopen = 1\n")
    service, events = serve("--config", config), []
    with Client(service.endpoint, on_event=events.append) as client:
        for cost, told in [(1, 0), (2, 1), (2, 1)]:
            await client.request("hello")
            config.write_text(f"[profile crab]\nopen = {cost}\n")
            crash_and_restart(service)
            await client.request("hello")
            assert [event.kind for event in events] == ["rules_changed"] * told


@in_loop
async def test_notices_a_hung_service(serve, yard):
    service = serve(yard)
    with Client(service.endpoint, silence=1) as client:
        world = await client.map("yard").create_world()
        service.process.send_signal(signal.SIGSTOP)
        route = world.find(WEST, EAST)
        while client.state != "reconnecting":
            await asyncio.sleep(0.01)
        assert "silent" in client.cause
        service.process.send_signal(signal.SIGCONT)
        assert (await route)["cost"] == 4000


@in_loop
async def test_uses_keys_and_says_when_they_do_not_fit(serve, tmp_path):
    for name in ("service", "game", "stranger"):
        run(WEND, "keygen", tmp_path / name)
    keys = ("--secret-key", tmp_path / "service.key", "--client-keys", tmp_path / "game.pub")
    endpoint = serve("--listen=tcp://127.0.0.1:0", *keys).tcp_endpoint()

    async def hello(**files):
        texts = {option: (tmp_path / file).read_text() for option, file in files.items()}
        with Client(endpoint, **texts) as client:
            return await client.request("hello")

    assert (await hello(server_key="service.pub", secret_key="game.key"))["protocol"] == 1
    assert "denied" in await failure(hello(server_key="service.pub", secret_key="stranger.key"))
    assert "denied" in await failure(hello(server_key="stranger.pub", secret_key="game.key"))
    assert "denied" in await failure(hello())


@in_loop
async def test_an_empty_balancer_is_not_taken_for_a_wrong_key():
    peers = asyncio.Queue()
    server = await asyncio.start_server(lambda _, peer: peers.put_nowait(peer), "127.0.0.1", 0)
    async with server:
        with Client(f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}") as client:
            for _ in range(7):
                (await peers.get()).close()
            assert client.state == "connecting"


def test_the_installed_package_runs_the_manuals_example(serve, tmp_path):
    source, site = shutil.copytree(ROOT / "client/python", tmp_path / "source"), tmp_path / "site"
    offline = ("--no-index", "--no-build-isolation", "--no-deps")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, source)
    assert (site / "wend/py.typed").exists()
    manual = (ROOT / "docs/other-languages.md").read_text()
    example = manual.split("```python\n")[1].split("```")[0]
    service = serve(ROOT / "deploy/samples/valley.map", listen=False)
    assert run(sys.executable, "-c", example, cwd=site, env=service.env) == "ok 3283\nno_path\n"


@in_loop
async def test_a_name_outlasts_a_restart(serve):
    service = serve()
    with pytest.raises(ValueError, match="control characters"):
        Client(service.endpoint, name="a\nb")
    with Client(service.endpoint, name="match é") as client:
        for _ in range(2):
            [row] = (await client.request("connection.list"))["connections"]
            assert row["name"] == "match é"
            crash_and_restart(service)
        await client.request("hello")


@in_loop
async def test_a_saved_query_replays(serve, tmp_path):
    with Client(serve("--config", ROOT / "deploy/samples/wendd.ini").endpoint) as client:
        upload = await client.upload(["." * 300] * 299 + ["=" * 300], origin=(-1, -1))
        world = await upload.create_world()
        world.edit(
            block(5, 298), {"put": 1, "rect": (9, 297, 1, 2), "extra_cost": 70, "teams": [2]}
        )
        for place, profile in (world, "guard"), (upload, {"costs": {"open": 9, "road": 2}}):
            fields = {"from": (0, 0), "to": (20, 298), "profile": profile, "team": 2, "key": 1}
            (tmp_path / "a.wendquery").write_bytes(await place.save_query("find", fields))
            route, replayed = await place.request("find", fields), answer(
                "find", tmp_path / "a.wendquery"
            )
            assert (replayed["cost"], replayed["path"]) == (
                route["cost"],
                [*map(list, route["path"])],
            )
        with pytest.raises(WendError, match="boat"):
            await world.save_query("find", fields | {"profile": "boat"})


@in_loop
async def test_a_maps_own_passages_stay_removed(serve, yard, tmp_path):
    service, top = serve(yard), 2**53 - 1
    with Client(service.endpoint) as client:
        own = [{"link": (WEST, EAST), "cost": cost} for cost in (1, 2)]
        upload = await client.upload([row + "." for row in YARD], passages=own)
        world = await upload.create_world()
        await world.edit(
            {"remove": top},
            {"put": 1, "link": (WEST, (5, 2)), "cost": 9},
            {"put": 2, "fence": (0, 0, 1, 1), "side": "east"},
        )
        crash_and_restart(service)
        for each in world, await upload.load_world(await world.save()):
            assert (await each.find(WEST, EAST))["links"] == ((0, top - 1),)
        query = tmp_path / "a.wendquery"
        query.write_bytes(await world.save_query("find", {"from": WEST, "to": EAST}))
        assert answer("find", query)["links"] == [[0, top - 1]]
        await world.move(client.map("yard"))
        assert (await world.find(WEST, EAST))["cost"] == 8000
