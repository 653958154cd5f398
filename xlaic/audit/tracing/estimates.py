"""Parameters that a formula estimates from the records, such as their mean."""

from functools import cache

from xlaic.audit.tracing.expressions import Apply, Input, Node, Total, number_of, walk

_LEAST_TYPED_COUNT = 5


def estimates_in(likelihood: Node) -> list[Node]:
    """The ratios of two totals, or of a total and a count. Every such estimate is a function of these."""

    @cache
    def grows(node: Node) -> bool:
        """Whether twice the records would make it larger."""
        if isinstance(node, Total) or (isinstance(node, Input) and node.is_count):
            return True
        return not is_ratio(node) and any(map(grows, node.sources))

    def is_ratio(node: Node) -> bool:
        if not isinstance(node, Apply) or node.name != "/" or node.size:
            return False
        has_total = any(isinstance(each, Total) for each in walk(node))
        sides = [grows(side) for side in node.arguments]
        return has_total and (all(sides) or (any(sides) and any(map(_may_be_count, node.arguments))))

    return list(filter(is_ratio, walk(likelihood)))


def _may_be_count(node: Node) -> bool:
    number = number_of(node) or 0.0
    return number.is_integer() and number >= _LEAST_TYPED_COUNT
