"""A network as plain data, and its text in GDL."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Member:
    kind: str
    type: str
    name: str
    mode: str = ""


@dataclass
class Definition:
    """`code` is a list of (block, statements), and `settings` holds conditions and bounds."""

    kind: str
    name: str
    members: list = field(default_factory=list)
    code: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)

    def of_kind(self, *kinds):
        return [member for member in self.members if member.kind in kinds]


@dataclass
class Call:
    """Uses a Definition, or a built-in by name. Arguments with integer keys are positional."""

    callee: object
    arguments: dict = field(default_factory=dict)

    @property
    def name(self):
        return getattr(self.callee, "name", self.callee)


@dataclass
class Group:
    kind: str
    name: str
    call: Call = None
    size: int = 0
    source: "Group" = None
    target: "Group" = None  # what follows `->`
    settings: dict = field(default_factory=dict)
    update_group: str = ""


@dataclass
class Network:
    """`run` holds ("step", n), ("update", group) and ("set", path, value)."""

    settings: dict
    definitions: list = field(default_factory=list)
    groups: list = field(default_factory=list)
    records: list = field(default_factory=list)
    run: list = field(default_factory=list)
    saves: list = field(default_factory=list)

    @property
    def steps(self):
        return sum(operands[0] for action, *operands in self.run if action == "step")

    def of_kind(self, kind):
        return [group for group in self.groups if group.kind == kind]


def gdl_value(value):
    if not isinstance(value, Call):
        return str(value)
    arguments = (
        gdl_value(x) if isinstance(name, int) else f"{name} = {gdl_value(x)}"
        for name, x in value.arguments.items()
    )
    return f"{value.name}({', '.join(arguments)})"


def gdl_settings(settings):
    return "".join(f"{name} = {gdl_value(value)};\n" for name, value in settings.items())


def gdl_definition(definition):
    members = "".join(
        f"{member.kind} {member.type} {member.name}{member.mode and ' : ' + member.mode};\n"
        for member in definition.members
    )
    code = "".join(f"{block} {{\n{text}}}\n" for block, text in definition.code)
    body = members + gdl_settings(definition.settings) + code
    return f"{definition.kind} {definition.name} {{\n{body}}}"


def gdl_group(group):
    words = [group.kind, group.name, ":"]
    if group.size:
        words += [str(group.size), "of"]
    words.append(group.source.name if group.source else gdl_value(group.call))
    if group.target:
        words += ["->", group.target.name]
    if group.update_group:
        words += ["in", group.update_group]
    return " ".join(words) + (f" {{\n{gdl_settings(group.settings)}}}" if group.settings else ";")


def as_gdl(network):
    forms = {"step": "step({});", "update": "update({});", "set": "{} = {};"}
    return "\n".join(
        [
            f"model net {{\n{gdl_settings(network.settings)}}}",
            *map(gdl_definition, network.definitions),
            *map(gdl_group, network.groups),
            *(
                f"record {path} {{\n{gdl_settings(how)}}}" if how else f"record {path};"
                for path, how in network.records
            ),
            "run {",
            *(forms[action].format(*operands) for action, *operands in network.run),
            *(f"save({path});" for path in network.saves),
            'printf("done\\n");',
            "}\n",
        ]
    )
