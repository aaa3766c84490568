"""Take the wording of errors, warnings and logs out of a syntax tree, before it is hashed.

Whatever could act stays: the condition of a `raise`, its class, and every call within a message.
"""

import ast
import re
from collections.abc import Collection

_SPEAKER = re.compile(r"print|warnings\.warn|(?i:log|logger|logging)\.(debug|info|warning|error)")
_TERMINAL = ("sys.stdout", "sys.stderr")
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_ACTING = (ast.Call, ast.NamedExpr, ast.Starred, ast.comprehension, ast.Yield, ast.Await)


def statements(tree: ast.AST) -> list[ast.AST]:
    """List what `ast.walk` would, without the expressions, which are nine nodes in ten."""
    found = [tree]
    for node in found:
        for block in _BLOCKS:
            found += getattr(node, block, ())
    return found


def remove_wording(tree: ast.Module, speakers: Collection[str] = ()) -> None:
    """Blank the messages in place. `speakers` are further functions that only show a message."""
    for function in statements(tree):
        if isinstance(function, ast.FunctionDef):
            _blank_variables(function, speakers)
    _blank_messages(tree, speakers, ())


def reads_errors(tree: ast.Module) -> bool:
    """Whether code without its wording still looks into an error or a warning that it catches."""
    causes = {node.cause for node in ast.walk(tree) if isinstance(node, ast.Raise)}
    caught = {node.name for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)}
    return any(
        (isinstance(node, ast.Name) and node.id in caught and node not in causes)
        or (isinstance(node, ast.keyword) and node.arg in ("record", "message"))
        for node in ast.walk(tree)
    )


def _blank_variables(function: ast.FunctionDef, speakers: Collection[str]) -> None:
    """A text in a local variable is a message if only messages use it."""
    nodes = statements(function)
    if any(isinstance(node, ast.Global | ast.Nonlocal | ast.ClassDef) for node in nodes):
        return
    texts = [
        (target.id, node)
        for node in nodes
        if isinstance(node, ast.Assign) and len(node.targets) == 1 and _is_text(node.value, ())
        if isinstance(target := node.targets[0], ast.Name)
    ]
    if not texts:
        return
    used_before = _used_names(function)
    _blank_messages(function, speakers, {name for name, _ in texts})
    for name, assignment in reversed(texts):
        if name in used_before - _used_names(function):
            assignment.value = _blank(assignment.value)


def _used_names(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _blank_messages(tree: ast.AST, speakers: Collection[str], texts: Collection[str]) -> None:
    for node in statements(tree):
        match node:
            case ast.Raise(exc=ast.Call() as call):
                pass
            case ast.Expr(value=ast.Call() as call) if _only_speaks(call, speakers):
                pass
            case _:
                continue
        call.args = [_blank(arg) if _is_text(arg, texts) else arg for arg in call.args]


def _only_speaks(call: ast.Call, speakers: Collection[str]) -> bool:
    """A `print` to a file writes a result."""
    name = ast.unparse(call.func)
    files = [ast.unparse(given.value) for given in call.keywords if given.arg in ("file", None)]
    is_known = name in speakers or bool(_SPEAKER.fullmatch(name))
    return is_known and all(file in _TERMINAL for file in files)


def _is_text(node: ast.expr, texts: Collection[str]) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()), attr="join" | "format")):
            return True
        case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
            return _is_text(one, texts) or _is_text(other, texts)
    return isinstance(node, ast.Name) and node.id in texts


def _blank(node: ast.expr) -> ast.expr:
    """Return what is left of a part of a message."""
    if not _acts(node):
        return ast.Constant("")
    match node:
        case ast.JoinedStr():
            node.values = [value for value in node.values if _acts(value)]
        case ast.BinOp():
            node.left, node.right = _blank(node.left), _blank(node.right)
        case ast.IfExp():
            node.body, node.orelse = _blank(node.body), _blank(node.orelse)
        case ast.Call(func=ast.Attribute() as method) if _is_text(node, ()):
            method.value = ast.Constant("")
            for listed in node.args:
                if isinstance(listed, ast.List):
                    listed.elts = [_blank(part) for part in listed.elts]
    return node


def _acts(node: ast.AST) -> bool:
    return any(isinstance(part, _ACTING) for part in ast.walk(node))
