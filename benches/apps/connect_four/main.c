#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 7, ROWS = 6, WIN = 100000 };
typedef enum { EMPTY, RED, YELLOW } Disc;
typedef struct { Disc cells[COLUMNS * ROWS], turn; int heights[COLUMNS], is_won; long score; } Board;
typedef struct { long column, value; } Choice;

static const int CENTRE_FIRST[] = {3, 2, 4, 1, 5, 0, 6}, DIRECTIONS[][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
static long nodes;

static Disc disc_at(const Board *board, int column, int row) {
    return column < 0 || column >= COLUMNS || row < 0 || row >= ROWS ? EMPTY : board->cells[row * COLUMNS + column];
}

static int run_length(const Board *board, int column, int row, int dx, int dy) {
    int length = 0;
    while (disc_at(board, column + (length + 1) * dx, row + (length + 1) * dy) == board->turn) length++;
    return length;
}

static void play(Board *board, int column) {
    int row = board->heights[column], gain = 3 - abs(column - 3);
    for (int i = 0; i < 4; i++) {
        int dx = DIRECTIONS[i][0], dy = DIRECTIONS[i][1];
        int line = 1 + run_length(board, column, row, dx, dy) + run_length(board, column, row, -dx, -dy);
        gain += line * line;
        board->is_won |= line >= 4;
    }
    board->cells[row * COLUMNS + column] = board->turn;
    board->heights[column]++;
    board->turn = board->turn == RED ? YELLOW : RED;
    board->score = -(board->score + gain);
}

static int moves(const Board *board, int *options) {
    int count = 0;
    for (int i = 0; i < COLUMNS; i++)
        if (board->heights[CENTRE_FIRST[i]] < ROWS) options[count++] = CENTRE_FIRST[i];
    return count;
}

static Choice search(const Board *board, long depth, long alpha, long beta) {
    nodes++;
    if (board->is_won) return (Choice){-1, -WIN - depth};
    int options[COLUMNS], count = depth == 0 ? 0 : moves(board, options);
    if (count == 0) return (Choice){-1, board->score};
    Choice best = {-1, -2 * WIN};
    for (int i = 0; i < count && alpha < beta; i++) {
        Board next = *board;
        play(&next, options[i]);
        long value = -search(&next, depth - 1, -beta, -alpha).value;
        if (value > best.value) best = (Choice){options[i], value};
        if (value > alpha) alpha = value;
    }
    return best;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    for (int game = 0, options[COLUMNS]; game < atoi(argv[2]); game++) {
        Board board = {.turn = RED};
        play(&board, game % COLUMNS);
        play(&board, game / COLUMNS % COLUMNS);
        for (nodes = 0; !board.is_won && moves(&board, options) > 0;) {
            Choice choice = search(&board, atol(argv[1]), -2 * WIN, 2 * WIN);
            play(&board, choice.column);
            putchar('0' + choice.column);
        }
        printf(" %ld\n", nodes);
    }
    return 0;
}
