"""The bridge to NegMAS, both ways. NegMAS takes seconds to import, so nothing here does until it is used."""

NEGOTIATOR = "negmas_class"
"""The parameter under which an entrant holds its NegMAS negotiator."""
PORTS = {"negmas_genius_agents": "negmas-genius-agents", "negmas_negolog": "negmas-negolog"}
"""The modules of the extra `anac`, and the distributions that hold them."""
INSTALL = "pip install 'quidpro[anac]'"


def is_of_negmas(kind: type) -> bool:
    return any(parent.__module__.partition(".")[0] == "negmas" for parent in kind.__mro__)


def unwritten(kind: type) -> list[str]:
    """Its abstract methods. Most of NegMAS's classes mark them without having Python enforce that."""
    return [name for name in dir(kind) if getattr(getattr(kind, name, None), "__isabstractmethod__", False) is True]
