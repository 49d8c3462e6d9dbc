// The passes of a sweep, for costs of either width. sweep.c includes this once for each, with:
//
//     CELL, CELLS     a cost, and a vector of them: int32_t and ints, or uint16_t and shorts
//     PLANE           a block of them
//     NO_WAY          the cost of what is blocked or unreached. Sums that have it are no less.
//     OF_WIDTH(name)  the vector function of that name for them, such as ints_min

#define LINE_VECTORS ((int)(BLOCK_WIDTH * sizeof(CELL) / VECTOR_BYTES))
#define CELL_LANES (BLOCK_WIDTH / LINE_VECTORS)
#define LINE(cells, y) ((CELLS *)&(cells)[(y)*BLOCK_WIDTH])

// Lowers line `to` by the steps from line `from`, whose costs are in `row` and are replaced by the
// new ones. A diagonal step needs both of its columns open in both lines, and no fence in its way.
ALWAYS_INLINE void OF_WIDTH(relax_line)(const CELL *straight, const CELL *diagonal,
                                        const struct block_fences *fences, CELL *plane,
                                        CELLS row[LINE_VECTORS], int from, int to, enum flow flow,
                                        CELLS *changes) {
    int entered = flow == FORWARD ? to : from;
    struct barred barred = barred_between(fences, from, to, flow);
    CELLS blocked[LINE_VECTORS], arriving[LINE_VECTORS], margin_leaving[1 + LINE_VECTORS + 1];
    CELLS *leaving = &margin_leaving[1];
    leaving[-1] = leaving[LINE_VECTORS] = OF_WIDTH(of)(NO_WAY);
    UNROLLED_FOR(int i = 0; i < LINE_VECTORS; i++) {
        blocked[i] = OF_WIDTH(keep_no_way)(LINE(straight, from)[i] | LINE(straight, to)[i]);
        if (fences)
            blocked[i] = OF_WIDTH(bar)(blocked[i], barred.straight >> i * CELL_LANES);
        leaving[i] = arriving[i] = blocked[i];
        if (diagonal) // the step's price is added on the side that it enters
            (flow == FORWARD ? arriving : leaving)[i] |= LINE(diagonal, entered)[i];
        leaving[i] = OF_WIDTH(add)(leaving[i], row[i]);
    }
    UNROLLED_FOR(int i = 0; i < LINE_VECTORS; i++) {
        CELLS before = LINE(plane, to)[i];
        row[i] =
            OF_WIDTH(min)(before, OF_WIDTH(add)(row[i], blocked[i] | LINE(straight, entered)[i]));
        CELLS from_before = OF_WIDTH(before)(leaving[i - 1], leaving[i]);
        CELLS from_after = OF_WIDTH(after)(leaving[i], leaving[i + 1]);
        if (fences) {
            from_before = OF_WIDTH(bar)(from_before, barred.from_before >> i * CELL_LANES);
            from_after = OF_WIDTH(bar)(from_after, barred.from_after >> i * CELL_LANES);
        }
        CELLS beside = OF_WIDTH(min)(from_before, from_after);
        if (diagonal)
            row[i] = OF_WIDTH(min)(row[i], OF_WIDTH(add)(beside, arriving[i]));
        LINE(plane, to)[i] = row[i];
        *changes |= row[i] ^ before;
    }
}

// Goes both ways at once, since each line must wait for the one before. `diagonal` and `fences` may
// be NULL.
ALWAYS_INLINE bool OF_WIDTH(pass)(const CELL *straight, const CELL *diagonal,
                                  const struct block_fences *fences, CELL *plane, enum flow flow) {
    CELLS changes = {0}, down[LINE_VECTORS], up[LINE_VECTORS];
    UNROLLED_FOR(int i = 0; i < LINE_VECTORS; i++) {
        down[i] = LINE(plane, 0)[i];
        up[i] = LINE(plane, BLOCK_PITCH)[i];
    }
    for (int y = 0, back = BLOCK_PITCH; y < BLOCK_PITCH; y++, back--) {
        OF_WIDTH(relax_line)(straight, diagonal, fences, plane, down, y, y + 1, flow, &changes);
        OF_WIDTH(relax_line)(straight, diagonal, fences, plane, up, back, back - 1, flow, &changes);
    }
    return ints_any((ints)changes);
}

// With the flow as a constant.
ALWAYS_INLINE bool OF_WIDTH(pass_by_flow)(const CELL *straight, const CELL *diagonal,
                                          const struct block_fences *fences, CELL *plane,
                                          enum flow flow) {
    return flow == FORWARD ? OF_WIDTH(pass)(straight, diagonal, fences, plane, FORWARD)
                           : OF_WIDTH(pass)(straight, diagonal, fences, plane, BACKWARD);
}

// Lowers the two lines at the ends to the two sides of that axis. Returns whether it changed any.
ALWAYS_INLINE bool OF_WIDTH(take_sides)(CELL *plane, const CELL *sides) {
    CELLS changes = {0};
    UNROLLED_FOR(int side = 0; side < 2; side++) {
        UNROLLED_FOR(int i = 0; i < LINE_VECTORS; i++) {
            CELLS *line = &LINE(plane, side * BLOCK_PITCH)[i], before = *line;
            *line = OF_WIDTH(min)(before, LINE(sides, side)[i]);
            changes |= *line ^ before;
        }
    }
    return ints_any((ints)changes);
}

// All planes are by axis. It needs the first of `planes`, and leaves both up to date.
//
// A pass that changes nothing has checked every step but the straight ones of the other axis. The
// pass before may have left one of those unchecked only where it follows a diagonal step back the
// other way, and with usual diagonals one straight step beats those two.
static void OF_WIDTH(sweep)(const struct block_costs *costs, const PLANE straights[2],
                            const PLANE diagonals[2], PLANE *const planes[2],
                            const CELL sides[LANE_COUNT], enum flow flow, enum axis first) {
    int enough = costs->has_usual_diagonals ? 1 : 2;
    if (first == COLUMNS)
        OF_WIDTH(transpose)(planes[ROWS], planes[COLUMNS]);
    for (int pass = 0, axis = first, quiet = 0;; pass++, axis = !axis) {
        const CELL *straight = straights[axis].positions, *diagonal = diagonals[axis].positions;
        CELL *plane = planes[axis]->positions;
        bool changed = pass < 2 && OF_WIDTH(take_sides)(plane, &sides[2 * axis * BLOCK_WIDTH]);
        if (costs->has_fences)
            changed |= OF_WIDTH(pass_by_flow)(straight, costs->has_diagonals ? diagonal : NULL,
                                              &costs->fences[axis], plane, flow);
        else if (costs->has_diagonals)
            changed |= OF_WIDTH(pass_by_flow)(straight, diagonal, NULL, plane, flow);
        else
            changed |= OF_WIDTH(pass_by_flow)(straight, NULL, NULL, plane, flow);
        quiet = changed ? 0 : quiet + 1;
        if (pass > 0 && quiet >= enough)
            return;
        OF_WIDTH(transpose)(planes[axis], planes[!axis]);
    }
}

#undef LINE
#undef CELL_LANES
#undef LINE_VECTORS
#undef CELL
#undef CELLS
#undef PLANE
#undef NO_WAY
#undef OF_WIDTH
