"""The viewer's server, and edits to a run. tests/viewer works the page."""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
from conftest import Results, assert_same_course, only_message
from mock_cluster import wait_for
from moments import step_when
from pytest import approx

DOT = np.dtype(
    [("id", "f8"), ("value", "f8"), ("at", "f4", 3), ("radius", "f4"), ("type", "u4"), ("rank", "u4")]
)

POND = """
parameters: {agents: 400, wind: 0, side: 30}
space: {size: [side, 20]}
time: {step: 0.02, steps: 60}
contacts: {stiffness: 25}
regions: {rock: {circle: {at: [20, 10], radius: 2}}}
walls: [{outside: rock}]
types:
  alga:
    radius: 0.4
    cohesion: 1
    mass: 0 if position.x < 9 else 1
    state: {age: "uniform(0, 9)"}
    rules: [{do: "push([wind, 0])"}, {when: chance(0.01), do: age += 1}]
  spore: {radius: 0.1, abstract: false, rules: [do: random_walk(0.05)]}
start: [{add: {alga: agents}}]
sources: [{every: 4, add: {spore: 1}}]
observers: {adhesion: {}}
measures: {blowing: wind, oldest: max(age)}
"""
POND_EDITS = [
    {"step": 8, "event": {"set": {"wind": 2}}},
    {"step": 16, "event": {"for": "alga", "when": "id < 9", "do": ["age = 100", "position = [3, id]"]}},
    {"step": 16, "event": {"add": {"spore": 5}, "in": {"circle": {"at": [5, 15], "radius": 1}}}},
    {"step": 30, "wall": {"outside": {"box": {"from": [10, 0], "to": [11, 12]}}}},
    {"step": 41, "regions": {"rock": {"circle": {"at": [25, 5], "radius": 2}}}, "remove_wall": 2},
    {"step": 50, "event": {"when": "position.y > 18", "do": "remove()"}},
]
CRATE = {"shape": {"box": {"from": [20, 8], "to": [22, 9]}}}
EDITED = {
    "subway": (
        ["--set", "agents=300", "--steps", 200],
        [
            {"step": 60, "objects": {"crate": CRATE}},
            {"step": 90, "interest": {"near": [15, 10], "within": 8}},
            {"step": 140, "objects": {"crate": {"shape": "POLYGON ((9 9, 11 9, 11 11, 9 9))"}}},
            {"step": 150, "event": {"set": {"crate.present": False}}},
        ],
    ),
    "highway": (
        ["--steps", 200],
        [
            {
                "step": 99,
                "event": {
                    "add": {"car": 3},
                    "when": "step > 50",
                    "do": "vehicle.top_speed = 3 + id % 2 * 30",
                },
            }
        ],
    ),
    "schelling": (
        ["--set", "side=30", "--steps", 20],
        [{"step": 9, "event": {"when": "position.x < 9", "do": "remove()"}}],
    ),
}


class Viewer:
    def __init__(self, process, folder):
        self.process = process
        told = next(
            filter(None, (re.match(r"The viewer's address is in (.*)", line) for line in process.stdout))
        )
        self.address_file = folder / told[1]
        found = re.fullmatch(r"http://127.0.0.1:(\d+)(/\w+/)\n", self.address_file.read_text())
        self.port, self.path = int(found[1]), found[2]

    def send(self, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def post(self, **request):
        return self.send(f"{self.path}api", json.dumps(request))

    def ask(self, **request):
        status, body = self.post(**request)
        assert status == 200, body
        return body if request.get("ask") in ("sample", "select", "solid") else json.loads(body)

    def refusal(self, **request):
        status, body = self.post(**request)
        assert status == 422
        return body.decode()

    def sample(self, **request):
        body = self.ask(ask="sample", table="agents", **request)
        return np.frombuffer(body, "f8", 1)[0], np.sort(np.frombuffer(body, DOT, offset=16), order="id")

    def select(self, where, **request):
        return set(np.frombuffer(self.ask(ask="select", where=where, **request), "f8", offset=16))

    def go_to(self, step):
        if steps := step - self.ask(command="status")["step"]:
            self.ask(command="step", steps=steps)
        while self.ask(command="status")["step"] < step:
            time.sleep(0.01)

    def finish(self):
        self.ask(command="start")
        assert self.process.wait(60) == 0


@pytest.fixture
def serve(holon):
    started = []

    def start(*arguments, ranks=1):
        command = holon.argv(*arguments, ranks=ranks)
        started.append(
            subprocess.Popen(
                command, cwd=holon.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
            )
        )
        return Viewer(started[-1], holon.folder)

    yield start
    for process in started:
        process.terminate()
        assert process.wait(60) != 99  # a sanitizer's finding
        process.stdout.close()


@pytest.fixture
def live(holon, serve):
    return lambda model, *flags, ranks=1: serve(
        "run", holon.model(model), "--out", "live", "--live", "--paused", *flags, ranks=ranks
    )


def log(holon, edits):
    return holon.write("edits.jsonl", "".join(json.dumps(edit) + "\n" for edit in edits))


def test_only_the_owner_of_the_token_is_served_and_only_the_page(holon, serve):
    viewer = serve("view", holon.run(POND, "--steps", 1).folder)
    path, here = viewer.path, f"127.0.0.1:{viewer.port}"
    assert b"<title>holon</title>" in viewer.send(path)[1]
    assert viewer.send(f"{path}viewer.js", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    wrong = f"{path[:-2]}{'0' if path[-2] != '0' else '1'}/"
    for refused in "/", "/viewer.js", wrong, path[:-1]:
        assert viewer.send(refused)[0] == viewer.send(f"{refused}api", "{}")[0] == 403
    for headers in (
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
    ):
        assert viewer.send(f"{path}api", '{"ask": "scene"}', **{"Host": here} | headers)[0] == 403
    for absent in "model.yaml", "../viewer.js", "%2e%2e/series.csv":
        assert viewer.send(path + absent)[0] == 404
    assert viewer.send(f"{path}api", "", **{"Content-Length": "70000"})[0] == 413
    assert viewer.send(f"{path}api", "[" * 5000)[0] == 400
    assert "--live" in viewer.refusal(command="step")
    with open("/proc/net/tcp") as sockets:  # noqa: PTH123
        assert f"0100007F:{viewer.port:04X} 00000000:0000 0A" in sockets.read()
    viewer.process.send_signal(signal.SIGINT)
    assert viewer.process.wait(10) == 0


def test_a_sample_is_bounded_and_of_what_is_in_view(holon, serve):
    run = holon.run(POND, "--steps", 0, agents=20000, side=1500, ranks=3)
    viewer, agents = serve("view", run.folder), run.agents()
    _, every = viewer.sample(step=0, value="age", most=1e6)
    assert list(every["id"]) == list(agents["id"]) and list(every["value"]) == list(agents["age"])
    assert every["at"][:, :2] == approx(agents["position"], rel=1e-6) and set(every["rank"]) == {0, 1, 2}
    estimate, wide = viewer.sample(step=0, most=1000)
    assert 700 < len(wide) <= 1000 and estimate == approx(20000, rel=0.15)
    _, near = viewer.sample(step=0, most=1000, planes=[[-1, 0, 0, 300]])
    assert 700 < len(near) <= 1000 and near["at"][:, 0].max() < 300.5
    assert set(wide["id"][wide["at"][:, 0] < 300]) < set(near["id"])


def test_questions_get_the_same_answers_live_and_afterwards(holon, serve, live):
    unwatched = holon.run(POND)
    step = step_when(unwatched, unwatched.series["subsumed"] > 0, "there are bodies", share=0.1)
    viewer, near = (
        live(POND, "--snapshot-every", step, ranks=3),
        "alga where count(alga within 2) > 8 and age > 3",
    )
    viewer.go_to(step)
    chosen, (_, dots) = viewer.select(near), viewer.sample(value="parent", most=1e6)
    rows = viewer.ask(ask="rows", table="agents", column="id", value=7)
    assert "the selection: " in viewer.refusal(ask="select", where="agee > 1")
    viewer.finish()
    run = Results(holon.folder / "live")
    assert_same_course(run, unwatched)

    agents, viewer = run.agents(step), serve("view", "live")
    algae = agents["position"][agents["type"] == 0]
    crowd = (np.linalg.norm(agents["position"][:, None] - algae, axis=2) < 2).sum(axis=1) - 1
    expected = set(agents["id"][(agents["type"] == 0) & (crowd > 8) & (agents["age"] > 3)])
    assert expected and chosen == expected == viewer.select(near, step=step)
    assert agents["parent"].any() and list(dots["value"]) == list(agents["parent"])
    assert rows == viewer.ask(ask="rows", step=step, table="agents", column="id", value=7)
    assert viewer.ask(ask="history")["steps"] == [*range(0, 60, step), 60]


def test_edits_do_what_they_say_and_replay_on_any_ranks(holon, live):
    viewer = live(POND, ranks=2)
    for edit in POND_EDITS:
        viewer.go_to(max(edit["step"], viewer.ask(command="status")["step"]))
        viewer.ask(command="edit", edit={key: value for key, value in edit.items() if key != "step"})
    viewer.finish()
    run = Results(holon.folder / "live")
    assert list(run.series["blowing"][8:10]) == [0, 2] and list(run.series["oldest"][16:18] >= 100) == [
        False,
        True,
    ]
    assert run.series["agents"][18] - run.series["agents"][17] == 5 and run.series["subsumed"].any()
    for ranks in 1, 7:
        assert_same_course(holon.run(POND, "--edits", run.folder / "edits.jsonl", ranks=ranks), run)
    pieces = holon.run(POND, "--edits", run.folder / "edits.jsonl", "--steps", 30, ranks=3)
    holon.run(POND, "--resume", "--steps", 51, out=pieces.folder)
    (pieces.folder / "edits.jsonl").unlink()
    assert_same_course(holon.run(POND, "--resume", *run.as_far, ranks=2, out=pieces.folder), run)


@pytest.mark.parametrize("example", EDITED)
def test_an_edited_run_in_any_space_has_one_answer(holon, example):
    flags, edits = EDITED[example]
    one = holon.run(example, *flags, "--edits", log(holon, edits))
    assert one.checksum != holon.run(example, *flags).checksum
    first = holon.run(example, *flags, "--edits", "edits.jsonl", "--steps", flags[-1] // 2, ranks=3)
    assert_same_course(holon.run(example, *flags, "--resume", ranks=2, out=first.folder), one)


def test_an_edit_that_changes_nothing_leaves_the_run_as_it_was(holon):
    edits = log(holon, [{"step": step, "event": {"set": {"wind": 0}}} for step in (0, 14, 33)])
    assert_same_course(holon.run(POND, "--edits", edits), holon.run(POND))


def test_a_bad_edit_is_refused_with_its_cause_and_the_run_goes_on(holon, live):
    viewer = live(POND, ranks=2)
    viewer.go_to(10)
    holon.write("secret.wkt", "POLYGON ((0 0, 1 0, 1 1, 0 0))")
    for edit, cause in [
        ({"event": {"set": {"wnid": 1}}}, "'wnid' is none"),
        ({"event": {"set": {"side": 50}}}, "fixed"),
        ({"event": {"at": 99, "set": {"wind": 1}}}, "leave out 'at'"),
        ({"event": {"for": "alga", "when": "id == 300", "do": "age = sqrt(-1 - age)"}}, "is not a number"),
        ({"event": {"add": {"alga": 1}, "in": "rock"}}, "no room"),
        ({"event": {"add": {"alga": 1e11}}}, "has room for at most"),
        ({"wall": {"outside": "secret.wkt"}}, "cannot name a file"),
        ({"remove_wall": 4}, "no entry 4"),
        ({"interest": {"near": [1, 1], "within": 2}}, "sharing observer"),
        ({"types": {}}, "types"),
        ([], "an edit is an object"),
    ]:
        assert cause in viewer.refusal(command="edit", edit=edit)
    assert viewer.ask(command="status")["step"] == 10
    viewer.finish()
    assert not (holon.folder / "live/edits.jsonl").exists()
    assert_same_course(Results(holon.folder / "live"), holon.run(POND))


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"step": 1, "event": {"do": "remove()"}}\n{"step": 2,', "edits.jsonl:2: "),
        ('{"event": {}}', 'edits.jsonl:1: an edit needs a "step"'),
        (
            '{"step": 5, "remove_wall": 1}\n\n{"step": 4, "remove_wall": 1}',
            "edits.jsonl:3: the step is before",
        ),
        ('{"step": 50, "event": {"do": "explode()"}}', "edit 1: "),
    ],
)
def test_a_bad_log_is_refused_before_the_run_begins(holon, text, message):
    assert message in holon.refusal(
        POND, "--edits", holon.write("edits.jsonl", text), out=holon.folder / "out"
    )
    assert not (holon.folder / "out").exists()


def test_loading_goes_back_to_what_was_saved_and_stopping_leaves_a_checkpoint(holon, live):
    viewer = live(POND, ranks=2)
    assert "nothing has been saved" in viewer.refusal(command="load")
    viewer.go_to(8)
    viewer.ask(command="edit", edit={"event": POND_EDITS[0]["event"]})
    viewer.go_to(20)
    assert viewer.ask(command="save")["checkpoint"] == 20
    viewer.ask(command="edit", edit={"event": {"do": "remove()"}})
    viewer.ask(command="load")
    assert viewer.ask(ask="moment")["tables"]["agents"]["count"] == 405
    viewer.go_to(25)
    viewer.ask(command="stop")
    assert viewer.process.wait(30) == 75
    resumed = holon.run(POND, "--resume", out=holon.folder / "live")
    assert_same_course(resumed, holon.run(POND, "--edits", log(holon, POND_EDITS[:1])))


def test_the_edited_world_is_saved_as_a_model(holon, live):
    viewer = live(POND, "--edits", log(holon, POND_EDITS), "--snapshot-every", 35)
    viewer.go_to(35)
    saved = holon.folder / viewer.ask(command="save_model")["saved"]
    viewer.finish()
    world, then = (
        holon.run(saved, "--snapshot-every", 20, "--steps", 20),
        Results(holon.folder / "live").agents(35),
    )
    for name in "id", "position", "age":
        assert world.agents(0)[name] == approx(then[name])
    assert world.measures["blowing"] == 2 and world.series["agents"][-1] == len(then["id"]) + 5
    assert holon.call("check", saved).stdout.count("agents stay outside") == 2


def test_a_saved_model_has_the_globals_and_what_events_have_set_for_good(holon, live):
    viewer = live("""
        parameters: {p: 1}
        globals: {g: 0}
        space: {size: [10, 10]}
        time: {steps: 12}
        types: {cell: {}}
        start: [{add: {cell: 3}}]
        events:
          - {set: {g: g + cells}}
          - {when: g > 4, once: true, set: {p: 5, g: g + 100}}
          - {when: g > 100, once: true, lasts: 4, set: {p: 7}}
        measures: {cells: count(cell), g: g, p: p}
    """)
    viewer.go_to(4)
    assert viewer.ask(ask="moment")["tables"]["globals"]["count"] == 1
    assert "is under way" in viewer.refusal(command="save_model")
    viewer.go_to(8)
    saved = holon.folder / viewer.ask(command="save_model")["saved"]
    viewer.finish()
    assert holon.run(saved, "--steps", 4).measures == {"cells": 3, "g": 136, "p": 5}


def test_a_browser_that_stalls_does_not_hold_up_the_run(live):
    viewer = live(POND, "--set", "agents=50000", "--set", "side=4000", "--steps", 20)
    request = '{"ask": "sample", "table": "agents", "most": 500000}'
    head = f"POST {viewer.path}api HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(request)}\r\n\r\n"
    with (
        socket.create_connection(("127.0.0.1", viewer.port)) as deaf,
        socket.create_connection(("127.0.0.1", viewer.port)) as mute,
    ):
        deaf.sendall((head + request).encode() * 20)
        mute.sendall(head.encode())
        viewer.finish()


def test_view_names_what_it_cannot_show(holon, serve):
    assert "holds no run" in only_message(holon.call("view", "."), 2)
    run = holon.run(POND + "output: {frames: {every: 10, columns: [position]}}")
    viewer = serve("view", run.folder)
    assert "cannot listen on port" in only_message(holon.call("view", run.folder, "--port", viewer.port), 2)
    assert len(viewer.select("alga where position.x < 15", step=10)) > 100
    assert "'age' is not recorded" in viewer.refusal(ask="select", step=10, where="age > 1")
    run.snapshots[-1].write_bytes(run.snapshots[-1].read_bytes()[:3000])
    assert "is damaged" in viewer.refusal(ask="moment", step=60)


@pytest.mark.parametrize("command", ["view", "run"])
def test_a_log_gets_no_token(holon, command):
    holon.run(POND, "--steps", 1, out=holon.folder / "out")
    words = (
        ["view", "out"]
        if command == "view"
        else ["run", holon.model(POND), "--out", "live", "--live", "--paused"]
    )
    log = holon.folder / "job.log"
    with (
        log.open("w") as file,
        subprocess.Popen(holon.argv(*words), cwd=holon.folder, stdout=file, stderr=file) as process,
    ):
        try:
            wait_for(lambda: "ssh" in log.read_text())
            (private,) = holon.folder.glob("*/viewer-*.url")
            token = private.read_text().split("/")[3]
            assert private.stat().st_mode & 0o777 == 0o600 and private.name in log.read_text()
        finally:
            process.terminate()
    assert len(token) == 32 and token not in log.read_text() and not private.exists()


def test_a_terminal_gets_the_address(holon):
    holon.run(POND, "--steps", 1, out=holon.folder / "out")
    screen, terminal = os.openpty()
    argv, env = holon.argv("view", "out"), os.environ | {"TERM": "xterm"}
    with (
        os.fdopen(screen) as lines,
        subprocess.Popen(argv, cwd=holon.folder, stdout=terminal, env=env) as process,
    ):
        os.close(terminal)
        try:
            assert re.match(r"The viewer is at http://127.0.0.1:\d+/\w{32}/", lines.readline())
            assert not list(holon.folder.glob("*/viewer-*"))
        finally:
            process.terminate()


def test_a_run_is_viewed_without_its_inputs(holon, serve):
    start = holon.write("start.csv", "x,y,z\n1,1,1\n2,2,2\n")
    run = holon.run("circles", "--steps", 1, start=start)
    start.unlink()
    shutil.rmtree(run.folder / "inputs")
    assert serve("view", run.folder).ask(ask="moment", step=1)["tables"]["agents"]["count"] == 2


def test_no_edit_outdates_results_that_a_resumed_run_has_found(holon, serve):
    first = holon.run(POND, "--steps", 9, "--checkpoint-every", 0)
    viewer = serve(
        "run", holon.model(POND), "--out", first.folder, "--resume", "--steps", 20, "--live", "--paused"
    )
    edit = {"event": POND_EDITS[0]["event"]}
    assert "has results up to step 9" in viewer.refusal(command="edit", edit=edit)
    viewer.go_to(9)
    viewer.ask(command="edit", edit=edit)


FORUM = """
time: {steps: 10}
links: {friend: {start: {random: {degree: 4}}}}
types: {person: {state: {heard: 0}, rules: [do: heard += count(person linked by friend)]}}
start: [{add: {person: 400}}]
"""


def test_agents_without_a_space_are_laid_out_by_id_and_can_be_edited(holon, live, serve):
    viewer = live(FORUM, ranks=2)
    assert viewer.ask(ask="scene")["placeless"]
    viewer.go_to(2)
    viewer.ask(command="edit", edit={"event": {"when": "id > 300", "do": "remove()"}})
    viewer.go_to(3)
    _, dots = viewer.sample(value="heard", most=1e6)
    assert dots["id"].tolist() == list(range(1, 301))
    assert np.histogram2d(*dots["at"].T[:2], bins=4, range=[[0, 100]] * 2)[0].min() > 12
    viewer.finish()
    heard = Results(holon.folder / "live").agents()["heard"]
    assert len(serve("view", "live").select("heard > 30", step=10)) == np.count_nonzero(heard > 30) > 0


def test_a_model_whose_links_would_be_lost_is_not_saved(live):
    viewer = live("""
        links: {tie: {start: {random: {degree: 2}}}}
        time: {steps: 5}
        types: {node: {}}
        start: [{add: {node: 10}}]
    """)
    assert "this run's links" in viewer.refusal(command="save_model")
    viewer.finish()
