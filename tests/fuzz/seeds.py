"""seeds.py FOLDER: fills it with each target's first inputs, their words, and the files that they name."""

import ast
import gzip
import importlib
import itertools
import json
import re
import shutil
import struct
import sys
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / folder) for folder in ("tests", "tests/system", "io/python")]

LONGEST_SEED = 8000
CELL = "time: {steps: 1}\ntypes: {cell: {state: {energy: 1, ill: false, home: position}}, virus: {}}\n"
FILES = {
    "stl.yaml": CELL + "space: {fit: {mesh: input}}",
    "polygons.yaml": """
        floor: input
        time: {steps: 1}
        regions: {exit: {box: {from: [0, 0], to: [2, 2]}}}
        types: {person: {walks: true, rules: {do: go_to(exit)}}}
        start: {add: {person: 1}}
        """,
    "sumo.yaml": "roads: input\ntime: {steps: 1}\ntypes: {car: {vehicle: {}}}",
    "agents.yaml": CELL + "space: {size: [10, 10]}\nstart: {file: input, type: cell}",
    "raster.yaml": CELL + "space: {size: [3, 2]}\npatches: {state: {height: {raster: input, missing: 0}}}",
    "data.yaml": """
        categories: {sex: [F, M]}
        tables: {data: {file: input, interpolate: date, before: hold, after: 0}}
        time: {start: 2021-01-01, steps: 9}
        types: {person: {state: {sex: one_of(data.sex weight count), dose: "data.count(time, sex, 30)"}}}
        start: {add: {person: 9}, draw: {from: data, counts: count}}
        """,
    "nodes.yaml": CELL + "sites: {nodes: input, arcs: arcs.csv}",
    "arcs.yaml": CELL + "sites: {nodes: nodes.csv, arcs: input}",
    "edges.yaml": CELL
    + "space: {size: [9, 9]}\nstart: {add: {cell: 4}}\n"
    + "links: {tie: {state: {length: 1, open: true}, start: {file: input}}}",
    "nodes.csv": "id,x,y\n0,0,0\n1,1,0\n2,1,1.5\n3,0,1\n",
    "arcs.csv": "from,to,length\n0,1,1\n1,2,2.5\n2,3,1\n",
    "agents.csv": "x,y,type,radius,energy,ill,home_x,home_y\n1,2,cell,0.5,3,yes,1,1\n2,3,cell,1,1e3,0,2,2\n",
    "viewed.yaml": """
        space: {size: [30, 20]}
        time: {steps: 9}
        regions: {rock: {circle: {at: [20, 10], radius: 2}}}
        substances: {o2: {diffusion: 1, spacing: 2}}
        types: {alga: {state: {age: 1}}, spore: {radius: 0.1}}
        start: {add: {alga: 9, spore: 3}}
        """,
    "edited.yaml": """
        parameters: {wind: 0}
        floor: {box: {from: [0, 0], to: [30, 20]}}
        time: {steps: 9}
        regions: {rock: {circle: {at: [20, 10], radius: 2}}}
        objects: {door: {shape: {box: {from: [5, 5], to: [6, 9]}}, open: false}}
        types: {alga: {walks: true, state: {age: 1}}, spore: {radius: 0.1}}
        start: {add: {alga: 9, spore: 3}}
        """,
}
REQUESTS = [
    *({"ask": what, "edits": 0, "region": 0} for what in ("history", "moment", "scene", "solid", "lanes")),
    {"ask": "rows", "step": 1, "table": "agents", "column": "id", "value": 1},
    {"ask": "rows", "table": "agents", "column": "id", "value": 1},
    {"ask": "sample", "table": "agents", "value": "age", "most": 5, "planes": [[1, 0, 0, 2]]},
    {"ask": "select", "where": "alga where age > 0 and any(spore within 2)"},
    {"ask": "slice", "substance": "o2", "axis": 2, "low": [0, 0, 0], "high": [9, 9, 0]},
]
OPTIONS = ["12", "2.5%", "1-2:03:04", "1,2, 8", "a=1,2,x", "a=0:1:0.25", "a=[1,2],3:9", "x>1", "x,y=z"]
# What tells a target's texts from the others in the tests and the manual.
MARKS = {
    "model": r"(?ms)^(types|norms):",
    "polygons": r'^(#.*\n)?\W*(\w*POLYGON|type": "(Feature|\w*Polygon))',
    "sumo": r"<net ",
    "stl": r"^solid ",
    "raster": r"(?i)^(ncols|P2)\s|^([\d.,-]+[,;\t ]){2}[\d.,-]+\n",
    "agents": r"^[\w ,;\t]*\bx[,;\t] ?y\b.*\n",
    "records": r"^\w+([,;\t]\w+)+\n",
    "edits": r'^{"step": \d+, "',
}


def texts_in(value):
    if isinstance(value, str):
        yield textwrap.dedent(value).lstrip("\n")
    elif isinstance(value, dict):
        yield json.dumps(value, default=str, skipkeys=True)
        yield from texts_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)


def texts_of_test(path):
    """What a formatted string leaves to its function is taken as 1."""
    names = vars(importlib.import_module(path.stem))
    yield from texts_in([value for name, value in names.items() if name.isupper()])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Constant):
            yield from texts_in(node.value)
        elif isinstance(node, ast.JoinedStr):
            parts = (
                part.value if isinstance(part, ast.Constant) else names.get(ast.unparse(part.value), 1)
                for part in node.values
            )
            yield from texts_in("".join(map(str, parts)))


def all_texts():
    yield from FILES.values()
    for pattern in "examples/**/*.yaml", "examples/*.wkt", "examples/meshes/*.stl":
        for path in ROOT.glob(pattern):
            # At their full sizes, the towns take seconds to load.
            yield re.sub(r"(?m)^  (agents|blocks): \d+", r"  \1: 6", path.read_text(errors="replace"))
    for path in ROOT.glob("docs/*.md"):
        yield from re.findall(r"(?s)```\w+\n(.*?)```", path.read_text())
    for path in ROOT.glob("tests/system/test_*.py"):
        yield from texts_of_test(path)


def vtk_files(path):
    flows = importlib.import_module("test_flow_files")
    values = np.arange(24.0).reshape(2, 2, 2, 3)
    for form, sizes, block in itertools.product(("ascii", "binary", "raw", "base64"), ("u4", "u8"), (0, 40)):
        flows.write_vti(path, values, form, sizes=sizes, block=block, cells=sizes == "u8")
        yield path.read_bytes()
    for form, heading in itertools.product(
        ("ASCII", "BINARY"), ("VECTORS velocity float", "FIELD all 1\nvelocity 3 8 float")
    ):
        flows.write_legacy(path, values, form, heading)
        yield path.read_bytes()
    flows.write_pvd(path, {0: "flows/stenosis.vti", 1: "flows/stenosis.vti"})
    yield path.read_bytes()


def tetrahedra():
    faces = list(itertools.combinations([(0, 0, 0), (4, 0, 0), (0, 4, 0), (0, 0, 4)], 3))
    yield bytes(80) + struct.pack("<I", 4) + b"".join(struct.pack("<12x9f2x", *sum(f, ())) for f in faces)
    loops = ("".join(f"vertex {x} {y} {z}\n" for x, y, z in face) for face in faces)
    facets = "".join(f"facet normal 0 0 1\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    yield f"solid a\n{facets}endsolid a\n".encode()


def write_words(path):
    words = set()
    for folder in "model", "formats", "flow/files", "roads", "geometry", "view":
        for source in (ROOT / "src" / folder).glob("*.c"):
            words.update(re.findall(r'"([\w.+*/=<>!-]{2,24})"', re.sub("#include.*", "", source.read_text())))
    path.write_text("".join(f'"{word}"\n' for word in sorted(words)))


def main(folder):
    scratch = folder / "scratch"
    shutil.copytree(ROOT / "examples", scratch, dirs_exist_ok=True)
    for name, text in FILES.items():
        (scratch / name).write_text(textwrap.dedent(text))
    write_words(folder / "words")
    texts = sorted({textwrap.dedent(text) for text in all_texts() if len(text) <= LONGEST_SEED})
    seeds = {
        target: [text.encode(errors="replace") for text in texts if re.search(mark, text)]
        for target, mark in MARKS.items()
    }
    table = FILES["agents.csv"]
    seeds["records"] += [table.encode("utf-8-sig"), gzip.compress(table.replace(",", ";").encode(), mtime=0)]
    seeds["records"] += [(ROOT / "tests/system/cases/input/lammps-dump.dump").read_bytes()]
    seeds["data"] = [
        f"date,sex,age,count\n{first},F,0-17,2\n{first},f,18+,1\n{second},M,0,3\n".encode()
        for first, second in [("2021-01-01", "2021-02-01T06:00Z"), ("1/13/21", "2 Feb 2021")]
    ]
    seeds["stl"] += tetrahedra()
    seeds["graph"] = [FILES["nodes.csv"].encode(), FILES["arcs.csv"].encode()]
    seeds["edges"] = [
        FILES["arcs.csv"].encode(),
        b"# Ties\n0\t1\n1\t2\n",
        b"1 2 {'length': 3, 'open': False}\n",
    ]
    seeds["vtk"] = list(vtk_files(scratch / "input"))
    seeds["request"] = [json.dumps(request).encode() for request in REQUESTS]
    seeds["options"] = [text.encode() for text in OPTIONS]
    for target, inputs in seeds.items():
        corpus = folder / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (corpus / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
