import random
from html.parser import HTMLParser
from xml.etree import ElementTree

from IPython.core.formatters import DisplayFormatter

HOSTILE = [
    "<script>alert(1)</script>",
    "</pre><img src=x onerror='a()'>",
    '"]; x -> y [label="',
    "\\l\\N\\G\\",
    "{a|<b> c}",
    "*a* _b_ [c](d) `e` $f$ # ~~g~~",
    "&amp; &lt; &#60;",
    "é漢🙂",
    "%0 = op.1",
]
TAGS = {"div", "pre", "span", "i", "b", "code", "details", "summary", "p", "h1", "h2", "h3"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def quoted(text):
    data = text if isinstance(text, bytes) else text.encode()
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def hostile_source(text):
    """It is in a symbol, an op's name, an attribute's name and value, a type and a location."""
    name = quoted(text)
    return f"""
      func.func @{name}() {{
        %0 = "x.{name[1:]}() : () -> tensor<1xi1, {name}> loc({name})
        "x.y"() {{a = {name}}} : () -> ()
        "x.y"() {{{name}}} : () -> ()
        %unused = arith.constant {{a = {name}}} 1 : i32
        return
      }}"""


def random_source(seed, size, functions=2):
    """With dead ops, repeated ones and loops."""
    rng, lines = random.Random(seed), []
    for index in range(functions):
        values = ["%a", "%b"]
        lines.append(f"func.func @f{index}(%a: i32, %b: i32) -> i32 {{")
        for n in range(size):
            x, y = rng.choices(values[-4:], k=2)
            match rng.choice(["addi", "muli", "xori", "subi", "andi", "constant", "loop"]):
                case "constant":
                    lines.append(f"%v{n} = arith.constant {rng.randint(-2, 2)} : i32")
                case "loop":
                    lines.append(f"""
                      %v{n} = scf.for %i = %a to %b step %b iter_args(%s = {x}) -> i32 : i32 {{
                        %t = arith.addi %s, {y} : i32
                        scf.yield %t : i32
                      }}""")
                case name:
                    lines.append(f"%v{n} = arith.{name} {x}, {y} : i32")
            values.append(f"%v{n}")
        lines.append(f"return {values[-1]} : i32 }}")
    return "\n".join(lines)


def shown(value):
    """What IPython sends for the value of a cell."""
    return DisplayFormatter().format(value)[0]


class Page(HTMLParser):
    """The text of some HTML, which may have only our own tags and attributes."""

    def __init__(self, html):
        super().__init__()
        self.text, self.open, self.texts = "", [], {tag: [] for tag in TAGS}
        self.feed(html)
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS and set(dict(attributes)) <= {"style", "class", "open"}
        self.open.append((tag, len(self.text)))

    def handle_endtag(self, tag):
        opened, start = self.open.pop()
        assert opened == tag
        self.texts[tag].append(self.text[start:])

    def handle_data(self, data):
        self.text += data


def page(value):
    return Page(shown(value)["text/html"])


class Drawing:
    """What Graphviz has drawn: the lines of each node and cluster, and the edges between them."""

    def __init__(self, svg):
        parts = {"node": [], "cluster": [], "edge": []}
        for group in ElementTree.fromstring(svg).findall(".//{*}g"):
            texts = [each.text.replace("\xa0", " ") for each in group.findall("{*}text")]
            parts.get(group.get("class"), []).append((group.findtext("{*}title"), texts))
        self.nodes = {name: texts for name, texts in parts["node"] if "".join(texts).strip()}
        self.clusters = [text for _, texts in parts["cluster"] for text in texts]
        self.edges = [
            (*(self.nodes.get(end.partition(":")[0]) for end in name.split("->")), "".join(texts))
            for name, texts in parts["edge"]
        ]
