"""Reads a method's declarations from its public header.

The annotations that may follow a `///` comment's text:

On the options struct
    @python Class    the Python class, which also names the method in model files
    @command word    a short command, beside the class name in kebab case
    @family folder   the folder that holds the header
    @scales          the fit is written as passes, and so runs on any executor
    @nonnegative     negative entries are refused
    @also_takes a b  parameters of the Python class alone, from compatibility.py
On an option
    @range [a, b)       of its count, or of its number if it cannot be a count
    @real_range (a, b)  of the number in a variant
    @unset word         how an empty optional is spelt, if not None
    @python name        its name outside C++
    @fit_argument name  an argument of Python's fit, which models do not keep
    @callable (args)    Python also takes a function, which the class's extras call
On an enumerator
    @name word  its spelling; `automatic` is "auto" without one
On a field of the model or the result
    @shape (a, b)      its dimensions, by name
    @equals operation  the function that gives the same for the fitted rows
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .compatibility import COMPATIBILITY_ENUMS, COMPATIBILITY_OPTIONS

COMMENT = r"((?:[ ]*///[^\n]*\n)*)"
INTERVAL = re.compile(r"([\[(])(\S+), (\S+)([\])])")
UNBOUNDED = "(-inf, inf)"


class HeaderError(Exception):
    """A header departs from what the generator reads."""


@dataclass
class Comment:
    text: str
    tags: dict[str, str]

    @property
    def line(self) -> str:
        return " ".join(self.text.split())


@dataclass
class Option:
    member: str
    name: str
    help: str
    default: bool | int | float | str | None = None
    unset: str = ""
    takes_bool: bool = False
    integers: str = ""
    reals: str = ""
    choices: list[str] = field(default_factory=list)
    takes_matrix: bool = False
    is_seed: bool = False
    is_fit_argument: bool = False
    callable_arguments: str = ""

    @property
    def flag(self) -> str:
        return self.member.replace("_", "-")


@dataclass
class Field:
    name: str
    help: str
    is_integer: bool
    shape: list[str]
    equals: str


@dataclass
class Operation:
    name: str
    help: str
    needs_fit: bool
    result: str


@dataclass
class Method:
    header: str
    prefix: str
    name: str
    command: str
    family: str
    scales: bool
    needs_nonnegative: bool
    has_partial_fit: bool
    summary: str
    description: str
    options: list[Option]
    python_options: list[Option]
    fields: list[Field]
    row_results: list[Field]
    operations: list[Operation]

    @property
    def kebab_name(self) -> str:
        """The class name split before each word. One leading capital is no word."""
        boundary = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])"
        return re.sub(boundary, "-", self.name).lower()

    @property
    def size_option(self) -> str:
        names = (option.name for option in self.options)
        return next((n for n in names if n in ("n_components", "n_clusters")), "")

    @property
    def parameters(self) -> list[Option]:
        """The Python constructor's parameters."""
        return [o for o in self.options if not o.is_fit_argument] + self.python_options

    @property
    def fit_arguments(self) -> list[Option]:
        return [o for o in self.options if o.is_fit_argument]

    @property
    def dimensions(self) -> list[str]:
        return list(dict.fromkeys(name for f in self.fields for name in f.shape))

    @property
    def stem(self) -> str:
        return Path(self.header).stem

    def has(self, operation: str) -> bool:
        return any(o.name == operation for o in self.operations)


def read_comment(source: str, allowed: str) -> Comment:
    text = re.sub(r"^ */// ?", "", source, flags=re.MULTILINE)
    prose, *annotations = re.split(r"(?:^|(?<=\s))@(?=\w)", text)
    tags = {}
    for annotation in annotations:
        tag, *words = annotation.split()
        if tag not in allowed.split():
            raise HeaderError(f"@{tag} is not one of: {allowed}")
        tags[tag] = " ".join(words)
    return Comment(prose.strip(), tags)


def read_enums(source: str) -> dict[str, dict[str, str]]:
    """Return each enum's spellings by enumerator, in order."""
    enums: dict[str, dict[str, str]] = {}
    for name, body in re.findall(r"enum class (\w+)[^{]*\{(.*?)\};", source, re.DOTALL):
        if "=" in re.sub(r"///.*", "", body):
            raise HeaderError(f"the enumerators of {name} must not be given values")
        enums[name] = {
            word: read_comment(comment, "name").tags.get(
                "name", "auto" if word == "automatic" else word
            )
            for comment, word in re.findall(COMMENT + r" *(\w+)", body)
        }
    return enums


def read_members(body: str) -> list[tuple[str, str, str, str]]:
    """Return the comment, type, name and initializer of each member."""
    member = re.compile(COMMENT + r" *([\w:<>, ]+?)\s+(\w+)(?: =\s+([^;]+))?;\n")
    if rest := member.sub("", body).strip():
        raise HeaderError(f"cannot read the member {rest!r}")
    return member.findall(body)


def read_struct(source: str, name: str) -> tuple[str, str]:
    """Return a struct's comment and body."""
    pattern = COMMENT + rf"(?:template <Real T>\n)?struct {name} \{{\n(.*?)^\}};"
    found = re.search(pattern, source, re.DOTALL | re.MULTILINE)
    if found is None:
        raise HeaderError(f"struct {name} is missing")
    return found[1], found[2]


def read_option(member: tuple[str, ...], enums: dict[str, dict[str, str]]) -> Option:
    source, kind, name, initializer = member
    comment = read_comment(source, "range real_range unset python fit_argument callable")
    tags = comment.tags
    if not comment.text or not initializer:
        raise HeaderError(f"the option {name} needs a comment and a default")
    for tag in ("range", "real_range"):
        if not INTERVAL.fullmatch(tags.get(tag, UNBOUNDED)):
            raise HeaderError(f"the @{tag} of {name} is no interval")
    option = Option(
        member=name,
        name=tags.get("python", tags.get("fit_argument", name)),
        help=comment.line,
        unset=tags.get("unset", "None") if "std::optional" in kind else "",
        is_fit_argument="fit_argument" in tags,
        callable_arguments=tags.get("callable", ""),
    )
    plain = re.sub(r"std::(optional|variant)", "", kind)
    for alternative in re.findall(r"Matrix<double>|[\w:]+", plain):
        if alternative == "bool":
            option.takes_bool = True
        elif alternative == "Seed":
            option.is_seed = True
        elif alternative == "Index":
            option.integers = tags.get("range", UNBOUNDED)
        elif alternative == "double":
            option.reals = tags.get("real_range" if "variant" in kind else "range", UNBOUNDED)
        elif alternative == "Matrix<double>":
            option.takes_matrix = True
        elif alternative in enums and not option.choices:
            option.choices = list(enums[alternative].values())
        else:
            raise HeaderError(f"the option {name} cannot hold a {alternative}")

    if initializer == "{}":
        option.default = None if option.unset == "None" else option.unset
    elif initializer in ("true", "false"):
        option.default = initializer == "true"
    elif "::" in initializer:
        enum, enumerator = initializer.split("::")
        option.default = enums[enum][enumerator]
    else:
        number = initializer.replace("'", "")
        is_count = (option.integers or option.is_seed) and number.lstrip("-").isdigit()
        option.default = int(number) if is_count else float(number)
    return option


def read_field(member: tuple[str, ...]) -> Field:
    source, kind, name, _ = member
    comment = read_comment(source, "shape equals")
    shape = re.findall(r"\w+", comment.tags.get("shape", ""))
    ranks = {"Matrix": [2], "Vector": [1], "Rows": [1, 2]}.get(kind.split("<")[0], [0])
    if not comment.text or len(shape) not in ranks:
        raise HeaderError(f"the field {name} needs a comment and a @shape that fits {kind}")
    is_integer = "Index" in kind or "Label" in kind
    return Field(name, comment.line, is_integer, shape, comment.tags.get("equals", ""))


def read_operations(source: str, prefix: str) -> list[Operation]:
    function = COMMENT + r"template <Real T>\n(\S+)\s+(\w+)\(([^;]*)\);"
    return [
        Operation(name, read_comment(comment, "throws").line, f"{prefix}Model" in takes, result)
        for comment, result, name, takes in re.findall(function, source)
        if name not in ("fit", "partial_fit")
    ]


def read_method(path: Path, include: Path) -> Method:
    source = path.read_text()
    prefix = re.findall(r"^struct (\w+)Options \{", source, re.MULTILINE)[0]
    head, body = read_struct(source, f"{prefix}Options")
    comment = read_comment(head, "python command family scales nonnegative also_takes")
    tags = comment.tags
    if "python" not in tags or tags.get("family") != path.parent.name:
        raise HeaderError(f"{prefix}Options needs @python and @family {path.parent.name}")
    summary, _, description = comment.text.partition("\n\n")
    shared = {m[2]: m for m in read_members(COMPATIBILITY_OPTIONS)}
    enums = read_enums(source)

    def fields(struct: str) -> list[Field]:
        members = read_members(read_struct(source, prefix + struct)[1])
        return [read_field(m) for m in members if m[2] not in ("options", "model", "report")]

    method = Method(
        header=path.relative_to(include).as_posix(),
        prefix=prefix,
        name=tags["python"],
        command=tags.get("command", ""),
        family=tags["family"],
        scales="scales" in tags,
        needs_nonnegative="nonnegative" in tags,
        has_partial_fit=re.search(r"\spartial_fit\(const", source) is not None,
        summary=" ".join(summary.split()),
        description=description,
        options=[read_option(member, enums) for member in read_members(body)],
        python_options=[
            read_option(shared[name], read_enums(COMPATIBILITY_ENUMS))
            for name in tags.get("also_takes", "").split()
        ],
        fields=fields("Model"),
        row_results=fields("Result"),
        operations=read_operations(source, prefix),
    )
    method.command = method.command or method.kebab_name
    return method


def read_methods(include: Path) -> list[Method]:
    """Return the method of each header in a family's folder, by family and header."""
    methods = []
    for path in sorted(include.glob("eckart/*/*.hpp")):
        if path.parent.name != "generated":
            try:
                methods.append(read_method(path, include))
            except HeaderError as error:
                raise HeaderError(f"{path}: {error}") from None
    return methods
