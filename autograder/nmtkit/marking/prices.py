"""What a mistake costs, and what each check is worth."""

from collections.abc import Sequence

from nmtcourse.errors import InputError
from nmtkit.checks.plugin import Check
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake, read_catalogue
from nmtkit.course.settings import Severity

# Markers take about twice the usual share from a function that is worth this part of the
# assignment, or less. A larger function never pays less than one of this size.
_SMALL_FUNCTION = 0.22
_MOST_FOR_AN_ATTEMPT = 0.9
_STEPS_IN_AN_ASSIGNMENT = 200  # Prices come in half points, when the assignment has 100.


def severity_price(assignment: Assignment, function: str, severity: Severity) -> float:
    marking, points = assignment.course.settings.marking, assignment.settings.points[function]
    share: float = getattr(marking, severity) / 100
    price = share * points
    if marking.double_small_functions:
        doubled = 2 * share * min(points, _SMALL_FUNCTION * assignment.max_score)
        price = max(price, min(doubled, _MOST_FOR_AN_ATTEMPT * points))
    return price if price == points else min(rounded_price(assignment, price), points)


def slip_price(assignment: Assignment) -> float:
    """It does not depend on the size of the function."""
    share = assignment.course.settings.marking.slip / 100
    return rounded_price(assignment, share * assignment.max_score)


def rounded_price(assignment: Assignment, price: float) -> float:
    step = assignment.max_score / _STEPS_IN_AN_ASSIGNMENT
    return price and round(max(round(price / step), 1) * step, 2)


def mistake_price(assignment: Assignment, mistake: Mistake) -> float | None:
    """None if neither the catalogue nor `course.toml` gives it a price."""
    price = assignment.settings.prices.get(mistake.id, mistake.severity)
    if isinstance(price, str):
        return severity_price(assignment, mistake.function, price)
    return price


def require_known_prices(assignment: Assignment) -> None:
    if unknown := set(assignment.settings.prices) - set(read_catalogue(assignment).ids):
        raise InputError(
            f"`prices` in course.toml names no mistake of {assignment.mistakes.name}: "
            f"{', '.join(sorted(unknown))}."
        )
    if assignment.settings.prices and not assignment.prices_mistakes:
        raise InputError('`prices` in course.toml needs [marking] with method = "mistakes".')


def points_by_check(assignment: Assignment, checks: list[Check]) -> dict[str, float]:
    """`points` in course.toml says what a function is worth, and its checks' weights share that.

    A check whose weight is 0 is left out.
    """
    weights = assignment.settings.weights
    if unknown := set(weights) - {check.id for check in checks}:
        raise InputError(f"`weights` in course.toml names no check: {', '.join(sorted(unknown))}.")
    points: dict[str, float] = {}
    for function, total in assignment.settings.points.items():
        own = [one for one in checks if one.function == function and weights.get(one.id) != 0]
        if not own:
            raise InputError(
                f"`weights` in course.toml drops every check of {function}. Keep one of them."
            )
        shares = share_out(total, [weights.get(check.id, check.weight) for check in own])
        points |= {check.id: share for check, share in zip(own, shares, strict=True)}
    return points


def share_out(total: float, weights: Sequence[float]) -> list[float]:
    """In hundredths of a point. Rounding the running total leaves nothing over."""
    shares, given, weight_so_far = [], 0, 0.0
    for weight in weights:
        weight_so_far += weight
        due = round(round(total * 100) * weight_so_far / (sum(weights) or 1))
        shares.append((due - given) / 100)
        given = due
    return shares
