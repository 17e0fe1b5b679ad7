"""The inverse of a large, sparse basis, as a product of matrices that each differ from the identity in one column.

Each basic variable has a row of its own, its seat. The product starts from the basis of all slacks.
"""

from quidpro.frozen import Floats
from quidpro.mechanisms.packing.blocks import kernel
from quidpro.mechanisms.packing.relaxation import DUST, Relaxation


@kernel
def forward(lp: Relaxation, vector: Floats) -> None:
    """Multiply a column by the inverse, in place."""
    work = lp.status[0].etas
    for eta in range(lp.status[0].etas):
        amount = vector[lp.eta_seats[eta]]
        if abs(amount) > DUST:
            amount /= lp.eta_pivots[eta]
            work += 8 + lp.eta_starts[eta + 1] - lp.eta_starts[eta]
            for entry in range(lp.eta_starts[eta], lp.eta_starts[eta + 1]):
                vector[lp.eta_rows[entry]] -= amount * lp.eta_entries[entry]
            vector[lp.eta_seats[eta]] = amount
    lp.status[0].work += work


@kernel
def backward(lp: Relaxation, vector: Floats) -> None:
    """Multiply a row by the inverse, in place."""
    count = lp.status[0].etas
    for eta in range(count - 1, -1, -1):
        total = vector[lp.eta_seats[eta]]
        for entry in range(lp.eta_starts[eta], lp.eta_starts[eta + 1]):
            total -= vector[lp.eta_rows[entry]] * lp.eta_entries[entry]
        if total != 0:
            total /= lp.eta_pivots[eta]
        vector[lp.eta_seats[eta]] = total
    lp.status[0].work += 2 * count + lp.eta_starts[count]


@kernel
def append(lp: Relaxation, variable: int, seat: int, count: int) -> None:
    """Seat a variable, whose column times the inverse is in `spread` at the first `count` rows of `nonzero`.

    Leaves `spread` zero.
    """
    eta = lp.status[0].etas
    end, lp.eta_seats[eta], lp.eta_pivots[eta] = int(lp.eta_starts[eta]), seat, lp.spread[seat]
    lp.spread[seat], lp.seated[seat], lp.seats[variable] = 0.0, variable, seat
    for place in range(count):
        row = lp.nonzero[place]
        lp.eta_rows[end], lp.eta_entries[end] = row, lp.spread[row]
        end += abs(lp.spread[row]) > DUST
        lp.spread[row] = 0.0
    lp.eta_starts[eta + 1], lp.status[0].etas = end, eta + 1


@kernel
def _order(lp: Relaxation) -> tuple[int, int]:
    """List the basic columns in `candidates` so that the basis is triangular but for a middle part.

    Returns that part's ends. Outside it, a column has no entry in an earlier one's seat, so it is its own factor.
    """
    size, width, counts, queue = lp.status[0].size, len(lp.gains), lp.counts, lp.touched
    front, back, waiting = 0, size, 0
    for slot in range(size):
        counts[width + lp.tights[slot]] = 0
    for slot in range(size):
        column = lp.basics[slot]
        counts[column] = 0
        for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
            if lp.slots[width + lp.column_rows[entry]] >= 0:
                counts[column] += 1
                counts[width + lp.column_rows[entry]] += 1
    for slot in range(size):
        queue[waiting] = lp.basics[slot]
        waiting += counts[queue[waiting]] == 1
        queue[waiting] = width + lp.tights[slot]
        waiting += counts[queue[waiting]] == 1
    while waiting:
        waiting -= 1
        single = int(queue[waiting])
        node, partner = single, -1
        if counts[single] != 1:
            continue
        for _ in range(2):  # take out the single, and then the one neighbour that it had
            counts[node] = 0
            line, shift = (node, width) if node < width else (node - width, 0)
            starts, others = (lp.column_starts, lp.column_rows) if node < width else (lp.row_starts, lp.row_columns)
            for entry in range(starts[line], starts[line + 1]):
                other = shift + others[entry]
                if lp.slots[other] >= 0 and counts[other] > 0:
                    counts[other] -= node != single
                    queue[waiting] = other
                    waiting += node != single and counts[other] == 1
                    partner = other if node == single else partner
            node = partner
        column, seat = min(single, partner), max(single, partner) - width
        lp.seats[column] = seat
        if single < width:
            back -= 1
            lp.candidates[back] = column
        else:
            lp.candidates[front] = column
            front += 1
    place = front
    for slot in range(size):
        if counts[lp.basics[slot]] > 0:
            lp.candidates[place] = lp.basics[slot]
            place += 1
    return front, back if place == back else -1


@kernel
def factorise(lp: Relaxation) -> bool:
    """Build the product afresh. False if the basis is singular or the product is too big."""
    status, width, spread = lp.status[0], len(lp.gains), lp.spread
    front, back = _order(lp)
    status.etas, lp.eta_starts[0] = 0, 0
    status.work += 60 * status.size + len(lp.limits)
    for row in range(len(lp.limits)):
        lp.seated[row], lp.seats[width + row] = width + row, row
    for place in range(status.size):
        if back < 0 or lp.eta_starts[place] + len(lp.limits) >= len(lp.eta_rows):
            return False
        column, count = int(lp.candidates[place]), 0
        for entry in range(lp.column_starts[column], lp.column_starts[column + 1]):
            lp.nonzero[count], spread[lp.column_rows[entry]] = lp.column_rows[entry], lp.column_entries[entry]
            count += 1
        seat = int(lp.seats[column])
        if front <= place < back:
            status.work += place - front
            for eta in range(front, place):
                if abs(spread[lp.eta_seats[eta]]) > DUST:
                    amount = spread[lp.eta_seats[eta]] = spread[lp.eta_seats[eta]] / lp.eta_pivots[eta]
                    status.work += 2 * (lp.eta_starts[eta + 1] - lp.eta_starts[eta])
                    for entry in range(lp.eta_starts[eta], lp.eta_starts[eta + 1]):
                        row = lp.nonzero[count] = lp.eta_rows[entry]
                        count += spread[row] == 0
                        total = spread[row] - amount * lp.eta_entries[entry]
                        spread[row] = total if total != 0 else 1e-100  # so that it is listed once
            largest = 0.0
            for entry in range(count):
                slack = width + lp.nonzero[entry]
                vacant = lp.slots[slack] >= 0 and lp.counts[slack] > 0
                if vacant and abs(spread[slack - width]) > largest:
                    seat, largest = slack - width, abs(spread[slack - width])
            if largest <= DUST:
                for entry in range(count):
                    spread[lp.nonzero[entry]] = 0.0
                return False
            lp.counts[width + seat] = 0
        append(lp, column, seat, count)
    status.stale = lp.eta_starts[status.etas] * 2 + 2 * len(lp.limits)
    return True
