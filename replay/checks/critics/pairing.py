"""The best pairing of two lists, by the Hungarian method."""

import math
from collections.abc import Sequence


def best_pairs(gains: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """As many (row, column) pairs as the shorter side allows, with the highest total, in order of row."""
    if not gains or not gains[0]:
        return []
    if len(gains) > len(gains[0]):
        return sorted((row, column) for column, row in best_pairs(list(zip(*gains, strict=True))))
    width = start = len(gains[0])  # each search begins at one column more, which is not real
    row_price, column_price = [0.0] * len(gains), [0.0] * (width + 1)
    holder = [-1] * (width + 1)
    for new_row in range(len(gains)):
        holder[start], column = new_row, start
        slack, came_from = [math.inf] * width, [start] * width
        reached, unreached = [], list(range(width))
        while (row := holder[column]) >= 0:
            reached.append(column)
            for other in unreached:
                cost = -gains[row][other] - row_price[row] - column_price[other]
                if cost < slack[other]:
                    slack[other], came_from[other] = cost, column
            # Among equals, a free column ends the search at once.
            column = min(unreached, key=lambda other: (slack[other], holder[other] >= 0))
            step = slack[column]
            for other in reached:
                row_price[holder[other]] += step
                column_price[other] -= step
            for other in unreached:
                slack[other] -= step
            unreached.remove(column)
        while column != start:
            holder[column], column = holder[came_from[column]], came_from[column]
    return sorted((row, column) for column, row in enumerate(holder[:width]) if row >= 0)
