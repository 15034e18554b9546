"""Uses what `sluice show` and `sluice bench` write: pages in headless Chromium, SVG and traces.

tools/bazel build //tools:sluice
tests/page/run.sh bazel-bin/tools/sluice
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect, sync_playwright

SLUICE = Path(sys.argv[1]).absolute()
FLOAT = {"T": "type: DT_FLOAT"}
SQUARE = "float32 2\N{MULTIPLICATION SIGN}2"
RUN = ("--feed", "x=[[1,2],[3,4]]", "--fetch", "total")
AWKWARD = ('say "hi" \\n &lt;', "</script><!--", "<img src=x>'", "größe 日本 🙂", "{{data}}")


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def node(name, op, *inputs, kind="node", device="", **attrs):
    fields = [f"name: {quoted(name)} op: {quoted(op)} device: {quoted(device)}"]
    fields += [f"input: {quoted(source)}" for source in inputs]
    fields += [f"attr {{ key: {quoted(key)} value {{ {value} }} }}" for key, value in attrs.items()]
    return f"{kind} {{ {' '.join(fields)} }}\n"


def source(name, op="Placeholder"):
    shape = "{ dim { size: 2 } dim { size: 2 } }"
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {shape} float_val: 0.5 }}"
    attr = {"value": tensor} if op == "Const" else {"shape": f"shape {shape}"}
    return node(name, op, dtype="type: DT_FLOAT", **attr)


def blocks():
    """Six blocks in a row, their sum, and a node that waits for that."""
    text, last = source("x"), "x"
    for i in range(6):
        text += source(f"block_{i}/w", "Const")
        text += node(f"block_{i}/product", "MatMul", last, f"block_{i}/w", **FLOAT)
        text += node(f"block_{i}/relu", "Relu", f"block_{i}/product", **FLOAT)
        last = f"block_{i}/relu"
    text += node("total", "AddV2", "x", last, device="/cpu:0", **FLOAT)
    return text + node("done", "NoOp", "^total")


def awkward():
    text, last = source("x"), "x"
    for name in AWKWARD:
        text += node(name, "Tanh", last, _note=f"s: {quoted(name)}", **FLOAT)
        last = name
    return text + node("total", "Neg", last, **FLOAT) + node("odd", "<b>Unheard", "total")


def loop():
    def function(name, op, result, dtype):
        return f"""function {{
          signature {{ name: "{name}" input_arg {{ name: "v" type: DT_FLOAT }}
                       output_arg {{ name: "r" type: {dtype} }} }}
          {node("inner", op, "v", kind="node_def", **FLOAT)}
          ret {{ key: "r" value: "inner:{result}:0" }} }}"""

    functions = function("test", "IsNan", "y", "DT_BOOL") + function("step", "Sin", "y", "DT_FLOAT")
    attrs = {"cond": 'func { name: "test" }', "body": 'func { name: "step" }'}
    repeat = node("repeat", "While", "x", T="list { type: DT_FLOAT }", **attrs)
    return source("x") + repeat + f"library {{ {functions} }}"


def tangle(count, scoped):
    """Each node reads the one before it, and any earlier one."""
    pick = random.Random(1).randrange
    names = [f"a{i // 5000}/b{i // 50}/n{i}" if scoped else f"n{i}" for i in range(count)]
    return source(names[0]) + "".join(
        node(names[i], "AddV2", names[i - 1], names[pick(i)], **FLOAT) for i in range(1, count)
    )


class Viewer:
    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.panel = page.locator("#panel")
        self.problems = []
        page.set_default_timeout(30_000)
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", self.note_request)

    def note_request(self, request):
        if request.url != (self.folder / "out.html").as_uri():
            self.problems.append(f"request for {request.url}")

    def sluice(self, command, graph, *flags, env=None):
        (self.folder / "model.pbtxt").write_text(graph, encoding="utf-8")
        words = [SLUICE, command, "model.pbtxt", *flags]
        return subprocess.run(
            words,
            cwd=self.folder,
            env=env,
            capture_output=True,
            text=True,
            timeout=100,
            check=False,
        )

    def write(self, name, graph, *flags):
        done = self.sluice("show", graph, "-o", name, *flags)
        assert done.returncode == 0 and not done.stderr, done.stderr
        return self.folder / name

    def open(self, graph, *flags):
        self.page.goto(self.write("out.html", graph, *flags).as_uri())

    def shape(self, title):
        return self.page.locator(".item", has=self.page.locator(f"title:text-is({quoted(title)})"))

    def find(self, text):
        self.page.keyboard.press("/")
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def selected(self):
        return self.panel.locator("h2").text_content()

    def links(self, heading):
        section = self.panel.locator("section", has=self.page.locator(f"h3:text-is('{heading}')"))
        return section.locator(".link span").all_text_contents()

    def count(self, selector):
        return self.page.locator(selector).count()


def check_boxes_open_and_close(view):
    view.open(blocks())
    assert view.count(".item") == 4
    view.shape("block_0 … block_5").click()
    view.shape("block_2").click()
    assert view.count(".item") == 4 + 6 + 2
    outer, inner = (view.shape(name).bounding_box() for name in ("block_2", "block_2/relu"))
    for start, size in (("x", "width"), ("y", "height")):
        assert outer[start] < inner[start] < inner[start] + inner[size] < outer[start] + outer[size]
    assert view.shape("block_2/product").bounding_box()["y"] < inner["y"]
    view.shape("block_0 … block_5").locator(".sign").click()
    assert view.count(".item") == 4


def check_edges_show_their_types_and_kinds(view):
    view.open(blocks())
    assert view.count(".lane") == 4 and view.count(".lane.control") == 1
    assert view.count(f"#scene text:text-is('{SQUARE}')") == 2


def check_search_and_selection(view):
    view.open(blocks())
    view.page.fill("#search", "matmul")
    assert view.links("Matches") == [f"block_{i}/product" for i in range(6)]
    view.panel.locator(".link").nth(3).click()
    expect(view.shape("block_3/product")).to_be_in_viewport()
    expect(view.shape("block_3/product")).to_contain_class("selected")
    assert view.links("Depends on") == ["block_2/relu", "block_3/w"]
    assert view.links("Feeds") == ["block_3/relu"]
    view.page.click("#fit")
    view.shape("total").click()
    assert view.panel.locator("dd").all_text_contents() == ["/cpu:0", SQUARE, "float32"]
    view.find("block_5/w")
    assert view.selected() == "block_5/w"
    expect(view.shape("block_5/product")).to_contain_class("selected")


def check_keyboard(view):
    view.open(blocks())
    for key, selected in (
        ("ArrowDown", "x"),
        ("ArrowDown", "block_0 … block_5"),
        ("Enter", "block_0 … block_5"),
        ("ArrowDown", "block_0"),
        ("ArrowRight", "block_1"),
        ("ArrowUp", "block_0"),
        ("Escape", "block_0 … block_5"),
    ):
        view.page.keyboard.press(key)
        assert view.selected() == selected, (key, view.selected())


def check_pan_zoom_and_theme(view):
    view.open(blocks())
    before = view.shape("x").bounding_box()
    view.page.mouse.move(50, 300)
    view.page.mouse.down()
    view.page.mouse.move(90, 300)
    view.page.mouse.up()
    assert abs(view.shape("x").bounding_box()["x"] - before["x"] - 40) < 1
    view.page.keyboard.press("+")
    assert abs(view.shape("x").bounding_box()["width"] / before["width"] - 1.25) < 0.02
    expect(view.page.locator("body")).to_have_css("color-scheme", "light")
    view.page.keyboard.press("t")
    expect(view.page.locator("body")).to_have_css("color-scheme", "dark")


def check_loop_bodies(view):
    view.open(loop())
    assert view.count(".loop.open") == 3
    view.shape("step/inner").click()
    assert (view.links("Depends on"), view.links("Feeds")) == (["step/v"], ["repeat"])


def check_plan_and_colours(view):
    view.open(blocks(), *RUN)
    expect(view.panel).to_contain_text("1 pruned")
    for colouring, entry in (("device", "CPU:0"), ("fate", "fused"), ("op", "product")):
        view.page.select_option("#colouring", colouring)
        assert entry in view.page.locator("#legend li").all_text_contents()
    view.page.select_option("#colouring", "time")
    tints = [view.shape(name).get_attribute("style") for name in ("x", "block_0 … block_5")]
    assert "--tint: 0%" in tints[0] and "--tint: 0%" not in tints[1]
    view.page.focus("#canvas")
    view.find("block_1/relu")
    view.panel.locator(".link", has_text="matmul").click()
    assert view.links("Nodes") == ["block_1/product", "block_1/relu"]
    expect(view.page.locator("[aria-pressed=true]")).to_have_text("Plan")


def check_awkward_text_in_the_page(view):
    view.open(awkward(), *RUN)
    drawn = view.page.locator("#scene").text_content()
    for name in AWKWARD:
        view.find(name)
        assert view.selected() == name and drawn.count(name) == 2
        assert name in view.panel.locator("dd").all_text_contents()
    expect(view.page.locator(".lacking .heading")).to_have_text("<b>Unheard")
    assert view.count("img, b") == 0


def check_awkward_text_in_svg_and_the_plan(view):
    svg = ElementTree.parse(view.write("out.svg", awkward()))
    assert {*AWKWARD, "<b>Unheard"} <= {text.text for text in svg.iterfind(".//{*}text")}
    plan = view.write("plan.txt", awkward(), *RUN).read_text(encoding="utf-8")
    assert ", ".join(AWKWARD) in plan


def check_svg_without_graphviz(view):
    done = view.sluice("show", blocks(), "-o", "none.svg", env={"PATH": str(view.folder)})
    assert done.returncode == 1 and "install Graphviz" in done.stderr
    assert not (view.folder / "none.svg").exists()


def check_profile_and_trace(view):
    flags = ("--seconds", "0.01", "--profile", "--trace", "trace.json", "--page", "out.html")
    done = view.sluice("bench", awkward(), *RUN[:3], AWKWARD[0], *flags)
    assert re.search(r"100.0%.*" + re.escape(AWKWARD[0]), done.stdout), done.stdout + done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["median_us"] > 0
    _, step, run, *_ = json.loads((view.folder / "trace.json").read_bytes())["traceEvents"]
    assert (step["name"], step["ph"], run["name"]) == (AWKWARD[0], "X", "run")
    assert run["ts"] <= step["ts"] and 0 < step["dur"] <= run["dur"]
    view.page.goto((view.folder / "out.html").as_uri())
    expect(view.panel).to_contain_text("Slowest")


def check_an_empty_graph(view):
    view.open("versions { producer: 27 }")
    view.page.keyboard.press("ArrowDown")
    expect(view.panel).to_contain_text("0 nodes")


def check_large_graphs_show_few_shapes(view):
    for scoped in (False, True):
        view.open(tangle(20_000, scoped))
        view.find("n12345")
        assert view.selected().endswith("n12345") and view.count(".item") < 200
        expect(view.page.locator(".selected")).to_be_in_viewport()


def main():
    checks = [check for name, check in globals().items() if name.startswith("check_")]
    failed = 0
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell")
        )
        for check in checks:
            view = Viewer(browser.new_page(offline=True), Path(folder))
            try:
                check(view)
                assert not view.problems
            except Exception:
                failed += 1
                print(
                    f"FAIL {check.__name__} {view.problems}\n{traceback.format_exc()}", flush=True
                )
            view.page.close()
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
