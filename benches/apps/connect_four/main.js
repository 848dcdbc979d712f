/** @typedef {{cells: number[], heights: number[], turn: number, score: number, isWon: boolean}} Board */

const COLUMNS = 7, ROWS = 6, WIN = 100000, EMPTY = 0, RED = 1, YELLOW = 2;
const CENTRE_FIRST = [3, 2, 4, 1, 5, 0, 6], DIRECTIONS = [[1, 0], [0, 1], [1, 1], [1, -1]];
let nodes = 0;

/** @type {(board: Board, column: number, row: number) => number} */
const discAt = (board, column, row) =>
  column < 0 || column >= COLUMNS || row < 0 || row >= ROWS ? EMPTY : board.cells[row * COLUMNS + column];

/** @type {(board: Board, column: number, row: number, dx: number, dy: number) => number} */
function runLength(board, column, row, dx, dy) {
  let length = 0;
  while (discAt(board, column + (length + 1) * dx, row + (length + 1) * dy) === board.turn) length++;
  return length;
}

/** @type {(board: Board, column: number) => Board} */
function play(board, column) {
  const row = board.heights[column], cells = board.cells.slice(), heights = board.heights.slice();
  let gain = 3 - Math.abs(column - 3), isWon = board.isWon;
  for (const step of DIRECTIONS) {
    const line = 1 + runLength(board, column, row, step[0], step[1]) + runLength(board, column, row, 0 - step[0], 0 - step[1]);
    gain += line * line;
    isWon ||= line >= 4;
  }
  cells[row * COLUMNS + column] = board.turn;
  heights[column]++;
  return { cells, heights, turn: board.turn === RED ? YELLOW : RED, score: 0 - (board.score + gain), isWon };
}

/** @type {(board: Board) => number[]} */
const moves = (board) => CENTRE_FIRST.filter((column) => board.heights[column] < ROWS);

/** @type {(board: Board, depth: number, alpha: number, beta: number) => {column: number, value: number}} */
function search(board, depth, alpha, beta) {
  nodes++;
  if (board.isWon) return { column: -1, value: -WIN - depth };
  const options = depth === 0 ? [] : moves(board);
  if (options.length === 0) return { column: -1, value: board.score };
  let best = { column: -1, value: -2 * WIN };
  for (const column of options) {
    const value = 0 - search(play(board, column), depth - 1, 0 - beta, 0 - alpha).value;
    if (value > best.value) best = { column, value };
    alpha = Math.max(alpha, value);
    if (alpha >= beta) break;
  }
  return best;
}

for (let game = 0; game < Number(process.argv[3]); game++) {
  let board = { cells: Array(COLUMNS * ROWS).fill(EMPTY), heights: Array(COLUMNS).fill(0), turn: RED, score: 0, isWon: false };
  board = play(play(board, game % COLUMNS), Math.floor(game / COLUMNS) % COLUMNS);
  let record = "";
  for (nodes = 0; !board.isWon && moves(board).length > 0; ) {
    const { column } = search(board, Number(process.argv[2]), -2 * WIN, 2 * WIN);
    board = play(board, column);
    record += column;
  }
  console.log(`${record} ${nodes}`);
}
