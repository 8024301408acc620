/* The rule check as a plain loop: valid or not, for 9x9 boards of a byte a cell. */

void check(const unsigned char *boards, long count, unsigned char *valid)
{
    for (long board = 0; board < count; board++, boards += 81) {
        unsigned rows[9] = {0}, columns[9] = {0}, boxes[9] = {0}, repeats = 0;
        for (int row = 0; row < 9; row++) {
            for (int column = 0; column < 9; column++) {
                unsigned bit = 1u << boards[9 * row + column] >> 1;
                int box = row / 3 * 3 + column / 3;
                repeats |= (rows[row] | columns[column] | boxes[box]) & bit;
                rows[row] |= bit;
                columns[column] |= bit;
                boxes[box] |= bit;
            }
        }
        valid[board] = !repeats;
    }
}
